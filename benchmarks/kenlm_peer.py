"""KenLM's `lmplz` and `build_binary`, compiled from its source package on PyPI. Run this file to build them."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tables import progress
from whole_process import run_program

VERSION = "0.3.0"
FOLDER = Path(__file__).resolve().parents[1] / "build" / "kenlm"
PROGRAMS = ("lmplz", "build_binary")
# A header from each Debian package that the build needs.
HEADERS = {
    "libboost-program-options-dev": "boost/program_options.hpp",
    "libboost-system-dev": "boost/system/error_code.hpp",
    "libboost-thread-dev": "boost/thread.hpp",
    "libboost-test-dev": "boost/test/unit_test.hpp",
    "zlib1g-dev": "zlib.h",
    "libbz2-dev": "bzlib.h",
    "liblzma-dev": "lzma.h",
}


def has_header(header):
    probe = subprocess.run(["c++", "-M", "-x", "c++", "-"], input=f"#include <{header}>".encode(), capture_output=True)
    return probe.returncode == 0


def missing_packages():
    tools = {"g++": "c++", "cmake": "cmake", "make": "make"}
    missing = [package for package, tool in tools.items() if not shutil.which(tool)]
    return missing + [package for package, header in HEADERS.items() if "g++" in missing or not has_header(header)]


def call(*command):
    return subprocess.call(command, stdout=sys.stderr)


def source():
    archive = FOLDER / f"kenlm-{VERSION}.tar.gz"
    download = ["download", "--quiet", "--no-deps", "--no-binary", "kenlm", "--dest", FOLDER, f"kenlm=={VERSION}"]
    if not archive.exists() and call(sys.executable, "-m", "pip", *download):
        sys.exit(f"pip couldn't download the source of kenlm {VERSION}.")
    with tarfile.open(archive) as tar:
        tar.extractall(FOLDER, filter="data")
    return FOLDER / f"kenlm-{VERSION}"


def install():
    if all((FOLDER / "bin" / name).exists() for name in PROGRAMS):
        return
    if missing := missing_packages():
        sys.exit(f"KenLM can't be built without these packages. On Debian, run: apt-get install {' '.join(missing)}")
    progress(f"Building {' and '.join(PROGRAMS)} in {FOLDER}, which takes some minutes")
    if call("cmake", "-S", source(), "-B", FOLDER, "-DCMAKE_BUILD_TYPE=Release"):
        # Boost's headers can be present without its compiled libraries.
        sys.exit(f"CMake couldn't configure KenLM. On Debian it needs: {' '.join(HEADERS)}")
    if call("cmake", "--build", FOLDER, "--parallel", "1", "--target", *PROGRAMS):
        sys.exit("KenLM didn't compile; the compiler's messages are above.")


def lmplz(text, arpa, order):
    install()
    # Its temporary files go beside the result, on the same disk as ours.
    settings = ["-o", order, "-S", "1G", "-T", arpa.parent]
    return run_program(FOLDER / "bin" / "lmplz", *settings, "--text", text, "--arpa", arpa)


def build_binary(arpa, binary):
    install()
    return run_program(FOLDER / "bin" / "build_binary", "probing", arpa, binary)


def perplexity(model, lines):
    """Of a `kenlm.Model`, counting end marks and unknown words."""
    return 10 ** (-sum(map(model.score, lines)) / sum(len(line.split()) + 1 for line in lines))


if __name__ == "__main__":
    install()
    print(FOLDER / "bin")
