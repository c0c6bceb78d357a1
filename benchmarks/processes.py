"""Running the command as a user does, with its time and peak memory."""

import os
import subprocess
import sys
import time


def measure(*arguments: object) -> tuple[float, float]:
    return measure_python("-m", "cabwatch", *arguments)


def measure_python(*arguments: object, until: str | None = None) -> tuple[float, float]:
    """Seconds from start to exit, and the most megabytes resident in any one process.

    With `until`, it is killed at the first remark that holds those words.
    """
    began, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    remark = ""
    for remark in process.stderr:
        if until and until in remark:
            process.kill()
            break
    _, status, usage = os.wait4(process.pid, 0)
    if status and not (until and until in remark):
        raise SystemExit(f"This failed: {' '.join(command)}\n{remark}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024
