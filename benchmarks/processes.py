"""The time and memory of a whole command."""

import subprocess
import sys
from pathlib import Path

# A child's peak starts at its parent's size, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def run_cold(*arguments: object, cwd: str | Path | None = None) -> tuple[float, int]:
    """A new Python's seconds and megabytes."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, megabytes = subprocess.check_output(command, cwd=cwd).split()
    return float(seconds), int(megabytes)
