from pathlib import Path
from typing import Annotated

from typer import Option

import cabwatch
from cabwatch.cli import options


def reference(
    model: options.ModelFolder,
    out: Annotated[Path, Option(help="The folder to make.")],
    fast: options.Fast = False,
) -> None:
    """Write drawn frames and the model's outputs for them, to check a port."""
    print(cabwatch.reference(cabwatch.load(model, fast=fast), out))
