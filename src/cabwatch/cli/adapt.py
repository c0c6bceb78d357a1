from pathlib import Path
from typing import Annotated

from typer import Option

import cabwatch
from cabwatch.cli import options
from cabwatch.cli.printing import print_saved


def adapt(
    model: options.ModelFolder,
    data: options.DataOrSpans,
    out: Annotated[Path, Option(help="The model folder to make.")],
    drivers: Annotated[str, Option(metavar="A,B", help="Use only these drivers' frames.")] = "",
    shots: Annotated[int, Option(min=1, help="Use at most this many frames a class.")] = 100,
    settings: options.Alerts = None,
    region: options.Region = None,
    stream: options.Stream = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    force: options.ReplaceModel = False,
) -> None:
    """Fit a model to a new driver or cab, from a few labelled frames."""
    adapted = cabwatch.adapt(
        cabwatch.load(model, threads, settings=settings),
        data,
        out,
        drivers=drivers,
        shots=shots,
        region=region,
        stream=stream,
        seed=seed,
        threads=threads,
        device=device,
        force=force,
    )
    print_saved(adapted)
