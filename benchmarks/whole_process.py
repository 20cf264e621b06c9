"""Time and peak memory of a command, from start to exit."""

import os
import resource
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path
from typing import NamedTuple

from timing import timed


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    notices: str


def run_program(program, *arguments, **environment):
    # A child's peak memory starts from its parent's, so this file runs as a small process in between.
    command = [sys.executable, __file__, program, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{Path(program).name} {' '.join(command[3:])} failed:\n{done.stderr}")
    seconds, peak_bytes = done.stdout.split()
    return Run(float(seconds), int(peak_bytes), done.stderr)


def run_textwren(*arguments, **environment):
    return run_program(Path(sysconfig.get_path("scripts")) / "textwren", *arguments, **environment)


def best_run(*arguments, repeats, **environment):
    return min(run_textwren(*arguments, **environment) for _ in range(repeats))


if __name__ == "__main__":
    status, seconds = timed(partial(subprocess.call, sys.argv[1:], stdout=subprocess.DEVNULL))
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    sys.exit(status)
