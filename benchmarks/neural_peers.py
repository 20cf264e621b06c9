"""Runs the neural peers in a virtual environment of their own: transformers needs an older tokenizers than ours."""

import json
import os
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

from tables import progress

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE.parent / "build" / "neural-peers"
PYTHON = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"


def install():
    # The same PyTorch as ours, so that only the models differ.
    packages = [f"torch=={version('torch').partition('+')[0]}", "scikit-learn", "spacy", "transformers"]
    record = ENVIRONMENT / "installed.txt"
    if record.exists() and record.read_text().split() == packages:
        return
    progress(f"Installing {', '.join(packages)} in {ENVIRONMENT}")
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *packages], stdout=sys.stderr, check=True)
    record.write_text("\n".join(packages))


def run_peer(name, job):
    """Give `job` to the program `name`_peer.py and return its figures, both as JSON."""
    install()
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], str(job["threads"]))
    command = [PYTHON, HERE / f"{name}_peer.py"]
    done = subprocess.run(
        command, input=json.dumps(job), stdout=subprocess.PIPE, env=os.environ | limits, text=True, check=True
    )
    return json.loads(done.stdout)
