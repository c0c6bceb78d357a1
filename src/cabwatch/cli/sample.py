from pathlib import Path
from typing import Annotated

from typer import Option

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import print_table


def sample(
    footage: options.Footage,
    out: Annotated[Path, Option(help="The folder of class folders to make.")],
    model: options.Model = "zero-shot",
    count: Annotated[int, Option(min=1, help="How many frames to pick.")] = 100,
    max_frames: options.MaxFrames = 1000,
    settings: options.Alerts = None,
    region: options.Region = None,
    mirror: options.Mirror = False,
    stream: options.Stream = None,
    include: options.Include = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    force: Annotated[bool, Option("--force", help="Replace the sample at --out.")] = False,
) -> None:
    """Pick frames worth labelling, sorted by the model's guess."""
    from cabwatch.training.sample import NOTE

    counts = cabwatch.sample(
        footage,
        out,
        cabwatch.load(model, threads, settings=settings, device=device),
        count=count,
        max_frames=max_frames,
        region=region,
        stream=stream,
        include=include or (),
        threads=threads,
        force=force,
        mirror=mirror,
    )
    print(f"{sum(counts.values()):,} frames are in {out}. {NOTE}")
    print_table(("guess", "frames"), counts.items())
