"""A source's results folder, written as events end so that a kill loses none of them."""

import json
import math
import os
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cabwatch.errors import InputError, Problem
from cabwatch.media.cards import OUR_SUFFIX
from cabwatch.media.images import encode_jpeg, read_image
from cabwatch.media.resizing import Pixels, shrink
from cabwatch.monitor.events import FORMAT, Event, read_events
from cabwatch.progress import track
from cabwatch.report.explanation import explained
from cabwatch.report.pages import PAGE
from cabwatch.runtime.scene.found import Scene
from cabwatch.storage import read_text, whole

EVENTS = "events.jsonl"
TABLE = "events.csv"
SUMMARY = "drive.json"
PICTURES = "pictures"
CLIPS = "clips"
ANNOTATED = f"annotated{OUR_SUFFIX}"

FILES = (EVENTS, TABLE, PAGE, PICTURES, CLIPS, ANNOTATED, SUMMARY)
PICTURE_WIDTH = 400
_KEPT_PICTURES = 64


@dataclass(frozen=True)
class Part:
    """One video of a drive. It lasts until the next one starts."""

    digest: str
    """Of its content."""
    start: float
    clock: str | None = None
    vehicle: str | None = None
    driver: str | None = None
    speed_log: str | None = None
    """A digest of those beside it."""
    failed: bool = False

    def __post_init__(self) -> None:
        if self.clock:
            datetime.fromisoformat(self.clock)


@dataclass(frozen=True)
class Summary:
    """`drive.json`: what was watched, with what, and how far."""

    name: str
    sources: list[str]
    model: str
    settings: dict[str, Any]
    identity: str | None
    """The same for a rerun on the same files. None for a live source, which cannot be rerun."""
    duration: float = 0.0
    frames: int = 0
    complete: bool = False
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    note: str | None = None
    videos: tuple[Part, ...] = ()
    began: str = ""
    """When watching did, in UTC."""
    recipe: str | None = None
    """A digest of the model and the settings, written last of all: the drive is finished."""
    extras: tuple[str, ...] = ()
    """Which of clips, annotate and explain were asked for."""

    @classmethod
    def read(cls, folder: Path) -> "Summary":
        try:
            return _SUMMARIES.validate_python(json.loads(read_text(folder / SUMMARY)))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{folder / SUMMARY}: it is damaged.") from error

    def write(self, folder: Path) -> None:
        with whole(folder / SUMMARY) as draft:
            fields = {"format": FORMAT} | asdict(self)
            draft.write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


_SUMMARIES = TypeAdapter(Summary)


def is_free(folder: Path, identity: str | None) -> bool:
    """Whether it holds only results that watching this footage would bring back."""
    if not any((folder / name).exists() for name in (EVENTS, TABLE, PAGE)):
        return True
    with suppress(InputError, OSError):
        earlier = Summary.read(folder)
        is_same = identity is not None and earlier.identity == identity
        return is_same or not (earlier.frames or (folder / EVENTS).stat().st_size)
    return False


class Journal:
    def __init__(self, folder: Path, summary: Summary, width: int = PICTURE_WIDTH) -> None:
        self.folder, self._width = folder, width
        used = (folder / SUMMARY).exists()
        summary.write(folder)
        if used:
            _clear(folder)
        self._lines = (folder / EVENTS).open("wb", buffering=0)
        self._count = 0
        self._recent: list[tuple[float, bytes]] = []

    def remember(self, t: float, pixels: Pixels) -> None:
        """Keep a picture for events that are not over yet.

        Memory is fixed: the older the pictures, the more thinly they are kept, so there is always
        one well inside any event that ends now.
        """
        recent = self._recent
        recent.append((t, encode_jpeg(shrink(pixels, self._width), 72)))
        if len(recent) > _KEPT_PICTURES:
            ages = [math.log1p(t - then) for then, _ in recent]
            del recent[min(range(1, len(ages) - 1), key=lambda i: ages[i - 1] - ages[i + 1])]

    def add(self, event: Event, clip: bool) -> Event:
        """Write a finished event and its picture."""
        self._count += 1
        try:
            if jpeg := self._picture(event):
                picture = f"{PICTURES}/{self._count:06}.jpg"
                (self.folder / PICTURES).mkdir(exist_ok=True)
                (self.folder / picture).write_bytes(jpeg)
                cut = f"{CLIPS}/{self._count:06}{OUR_SUFFIX}" if clip else None
                event = replace(event, picture=picture, clip=cut)
        finally:  # With no room for a picture, there may still be room for a line.
            self._append(event)
        return event

    def _append(self, event: Event) -> None:
        line, length = f"{event.to_json()}\n".encode(), self._lines.tell()
        try:
            while line:
                line = line[self._lines.write(line) :]
            os.fsync(self._lines.fileno())
        except OSError:
            self._lines.truncate(length)  # A full disk must not leave half a line.
            raise

    def close(self) -> None:
        self._lines.close()

    def _picture(self, event: Event) -> bytes | None:
        if event.label == "no_signal" or not self._recent:
            return None
        start = event.start if event.since is None or event.rule == "accumulated" else event.since
        wanted = (start + event.end) / 2 if event.rule != "accumulated" else start
        after = bisect_left(self._recent, wanted, key=lambda kept: kept[0])
        nearby = self._recent[max(0, after - 1) : after + 1]
        return min(nearby, key=lambda kept: abs(kept[0] - wanted))[1]


def explain_events(folder: Path, read: Callable[[Pixels], Scene]) -> None:
    """Draw each event's scene on its picture, and add its triplets to its line."""
    events = list(read_events(folder / EVENTS))
    with whole(folder / EVENTS) as draft, draft.open("w", encoding="utf-8") as lines:
        for event in track(events, "Explaining", len(events)):
            if event.picture and event.kind != "cannot_see":
                scene = read(pixels := read_image(folder / event.picture))
                with whole(folder / event.picture) as picture:
                    picture.write_bytes(encode_jpeg(explained(pixels, scene)))
                event = replace(event, triplets=scene.sentences)
            print(event.to_json(), file=lines)


def _clear(folder: Path) -> None:
    """Remove an earlier run's files, and nothing that a person has put beside them."""
    numbered = "[0-9]" * 6
    for pattern in (
        EVENTS,  # A worker that was given up for dead may still be writing to it.
        TABLE,
        PAGE,
        ANNOTATED,
        f"{PICTURES}/{numbered}.jpg",
        f"{CLIPS}/*{OUR_SUFFIX}",
    ):
        for file in folder.glob(pattern):
            file.unlink(missing_ok=True)
