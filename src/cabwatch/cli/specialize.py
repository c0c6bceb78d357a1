from pathlib import Path
from typing import Annotated

from typer import Option

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import print_saved


def specialize(
    footage: options.Footage,
    out: Annotated[Path, Option(help="The model folder to make.")],
    labels: Annotated[
        Path | None, Option(help="A sorted sample, a CSV of spans, or reviewed results.")
    ] = None,
    model: options.Model = "zero-shot",
    max_frames: options.MaxFrames = 6000,
    settings: options.Alerts = None,
    region: options.Region = None,
    stream: options.Stream = None,
    include: options.Include = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    force: options.ReplaceModel = False,
) -> None:
    """Make a fast model of your own cab: adapt, distill and compare. Run it again to resume."""
    student = cabwatch.specialize(
        footage,
        out,
        labels,
        cabwatch.load(model, threads, settings=settings),
        max_frames=max_frames,
        region=region,
        stream=stream,
        include=include or (),
        seed=seed,
        threads=threads,
        device=device,
        force=force,
    )
    print_saved(student)
