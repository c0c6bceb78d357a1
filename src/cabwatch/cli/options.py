"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model folder.")]
Data = Annotated[
    Path,
    Argument(metavar="DATA", help="Class folders, a CSV list, or a folder that holds such a list."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Fast = Annotated[bool, Option("--fast", help="A smaller frame: quicker, and less accurate.")]
Threads = Annotated[int | None, Option(min=1, help="Cores to use. [default: all]")]

Alerts = Annotated[Path | None, Option("--settings", help="A TOML file of alert settings.")]
Rate = Annotated[float, Option(min=0.01, metavar="HZ", help="Frames analysed a second.")]
Region = Annotated[
    str | None,
    Option(metavar="X,Y,W,H", help="The driver's part of the view, in pixels or fractions."),
]
Mirror = Annotated[
    bool, Option("--mirror", help="The wheel is on the other side than in training.")
]
Stream = Annotated[int | None, Option(min=0, help="Which video track, counting from 0.")]
