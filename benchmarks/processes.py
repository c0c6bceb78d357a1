"""Running the command as a user does, with its time and peak memory."""

import os
import subprocess
import sys
import time


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and the most megabytes resident."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "cabwatch", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024
