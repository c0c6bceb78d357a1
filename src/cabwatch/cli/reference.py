from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cabwatch
from cabwatch.cli import options


def reference(
    model: options.ModelFolder,
    out: Annotated[Path, Option(help="The folder to make.")],
    footage: Annotated[
        list[Path] | None,
        Argument(help="Images or videos from the model's own camera."),
    ] = None,
    fast: options.Fast = False,
) -> None:
    """Write a few frames and the model's outputs for them, to check a port."""
    print(cabwatch.reference(cabwatch.load(model, fast=fast), out, footage or ()))
