"""A peer's side of `neural_peers.run_peer`, for one that has several modes and prints as it works."""

import json
import sys
from contextlib import redirect_stdout


def answer(**modes):
    job = json.load(sys.stdin)
    with redirect_stdout(sys.stderr):
        figures = modes[job["mode"]](job)
    print(json.dumps(figures))
