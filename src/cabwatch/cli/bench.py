from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import print_json, print_table


def bench(
    model: options.ModelFolder,
    source: Annotated[Path, Argument(metavar="INPUT", help="An image, a video or a folder.")],
    frames: Annotated[int, Option(min=1, help="How many to time.")] = 300,
    threads: Annotated[int, Option(min=1, help="Cores to use.")] = 1,
    as_json: options.Json = False,
    fast: options.Fast = False,
    device: options.Device = "cpu",
) -> None:
    """Time each stage from encoded frame to label."""
    timings = cabwatch.bench(cabwatch.load(model, threads, fast, device=device), source, frames)
    if as_json:
        print_json(timings)
        return
    print(f"{timings.frames_per_second:,.0f} frames a second, one at a time. Threads: {threads}.")
    print_table(
        ("ms", "mean", "median", "p99"),
        (
            (stage, f"{took.mean:.3f}", f"{took.median:.3f}", f"{took.p99:.3f}")
            for stage, took in timings.stages.items()
        ),
    )
