"""Arguments that several commands take."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

ModelFolder = Annotated[str, Argument(metavar="MODEL", help="A model folder, or zero-shot.")]
Model = Annotated[str, Option(metavar="FOLDER", help="A model folder, or zero-shot.")]
Footage = Annotated[
    list[Path], Argument(metavar="FOOTAGE...", help="Videos, images, or folders of them.")
]
DataOrSpans = Annotated[
    Path, Argument(metavar="DATA", help="Labelled frames, a CSV of spans in videos, or SynDD.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Fast = Annotated[bool, Option("--fast", help="A smaller frame: quicker, and less accurate.")]
Explain = Annotated[
    bool, Option("--explain", help="Add the driver's pose, the objects and how they relate.")
]
Threads = Annotated[int | None, Option(min=1, help="Cores to use. [default: all]")]

Device = Annotated[str, Option(metavar="NAME", help="cpu, cuda or cuda:NUMBER.")]
Alerts = Annotated[Path | None, Option("--settings", help="A TOML file of alerts and behaviours.")]
Rate = Annotated[
    float | None,
    Option(min=0.01, metavar="HZ", help="Frames analysed a second. [default: 5; zero-shot: 2]"),
]
SpanRate = Annotated[
    float | None,
    Option(min=0.01, metavar="HZ", help="Frames a second of spans. [default: 2, up to 20 each]"),
]
Region = Annotated[
    str | None,
    Option(metavar="X,Y,W,H", help="The driver's part of the view, in pixels or fractions."),
]
Mirror = Annotated[
    bool, Option("--mirror", help="The wheel is on the other side than in training.")
]
Face = Annotated[
    bool | None,
    Option("--face/--no-face", help="Read the eyes, mouth and head. [default: with zero-shot]"),
]
View = Annotated[
    str | None, Option(help="SynDD's camera: dashboard, rear or right. [default: dashboard]")
]
Stream = Annotated[int | None, Option(min=0, help="Which video track, counting from 0.")]
Fps = Annotated[
    float | None,
    Option(min=0.01, metavar="HZ", help="The frame rate of raw streams, such as .h264."),
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="The camera's time zone, such as Europe/Berlin.")
]
Include = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="Take only such files from folders.")
]
MaxFrames = Annotated[int, Option(min=1, help="The most frames for the model to look at.")]

Shots = Annotated[int | None, Option(min=1, help="Use this many frames a class.")]
TestDrivers = Annotated[str, Option(metavar="A,B", help="Drivers to keep out.")]
Epochs = Annotated[int | None, Option(min=1, help="[default: the method's own]")]
Backbone = Annotated[str | None, Option(help="A timm model's name or folder.")]
SafeClass = Annotated[str | None, Option(help="The class that means safe driving.")]
Scorer = Annotated[
    str | None,
    Option(
        help="PQ-DAF's filter: none, shots, zero-shot, a model folder or a vision-language model. "
        "[default: the preset's]"
    ),
]
Threshold = Annotated[
    float | None, Option(min=0, max=1, help="The least score. [default: the scorer's own]")
]
Seed = Annotated[int, Option(min=0)]
ReplaceModel = Annotated[bool, Option("--force", help="Replace the model at --out.")]


def one_of(choices: Collection[str]) -> Callable[[str], str]:
    def check(given: str) -> str:
        if given not in choices:
            raise BadParameter(f"choose from {', '.join(choices)}.")
        return given

    return check
