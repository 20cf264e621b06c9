"""Markdown on standard output, ready for docs/benchmarks.md; progress on standard error."""

import os
import platform
import re
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
from timing import THREADS


def progress(message):
    print(message, file=sys.stderr, flush=True)


def processor():
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return named[1] if named else platform.processor() or platform.machine()


def print_conditions(*peers, threads=THREADS):
    """The command, hardware and versions behind the tables that follow."""
    command = shlex.join(["python", f"benchmarks/{Path(sys.argv[0]).name}", *sys.argv[1:]])
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = ", ".join(f"{name} {version(name)}" for name in ("textwren", "numba", "numpy", *peers))
    print(f"`{command}`, on {threads} thread{'s' * (threads != 1)}.")
    print(f"{processor()}, {cores} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}.")
    print(f"Python {platform.python_version()}, {versions}.")


def print_table(title, rows, style="{}", note=None, corner=""):
    """Print `rows`, given as {row name: {column name: value}}. `style` formats numbers; a missing value is a dash."""
    columns = list(dict.fromkeys(name for row in rows.values() for name, value in row.items() if value is not None))
    if not columns:
        return

    def cell(value):
        return "–" if value is None else value if isinstance(value, str) else style.format(value)

    lines = [[corner, *columns], ["---", *["---:"] * len(columns)]]
    lines += [[name, *(cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    print(f"\n### {title}\n")
    if note:
        print(f"{note}\n")
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
