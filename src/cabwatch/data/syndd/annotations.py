"""SynDD's annotation files, as they were published."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from cabwatch import behaviours
from cabwatch.data import tables
from cabwatch.data.dataset import driver_key
from cabwatch.data.spans import Annotations, Span, parse_times
from cabwatch.data.syndd.recordings import VideoName, driver_in, find_videos, view_in
from cabwatch.errors import InputError, Problem

CLASSES_2022 = (
    behaviours.SAFE,
    "drink",
    "phone_right",
    "phone_left",
    "eat",
    "text_right",
    "text_left",
    "hair_makeup",
    "reach_behind",
    "radio",
    "pick_up_driver",
    "pick_up_passenger",
    "talk_passenger",
    "talk_backseat",
    "yawn",
    "hand_on_head",
    "sing",
    "dance",
)
CLASSES_2023 = (*CLASSES_2022[:7], *CLASSES_2022[8:16], "sing_dance")
"""Also 2024's."""

_COLUMNS = {
    "file": "file ?name",
    "view": "camera ?view",
    "start": "start ?time",
    "end": "end ?time",
    "label": "label ?primary | label ?class ?id",
    "driver": "user ?id",
}
_CLASS = re.compile(r"(?:class\s*)?(\d+)(?:[.,]0+)?", re.IGNORECASE)


def find_syndd(path: Path) -> list[Path]:
    """`path`, the files in that folder, and those named for a driver up to three folders down."""
    below = (path.glob("*/" * depth + "[Uu][Ss][Ee][Rr]*.[Cc][Ss][Vv]") for depth in range(4))
    named = [file for file in chain.from_iterable(below) if driver_in(file.name)]
    if found := [file for one in (path, *named) for file in tables.find_tables(one, _open)]:
        return sorted({*found, *named})  # One that lacks a column is refused, and not passed over.
    return []


def read_syndd(path: Path, files: Sequence[Path]) -> Annotations:
    """Every view's spans. The videos need not be there."""
    editions = {_classes(_open(file)): file for file in files}
    if len(editions) > 1:
        raise InputError(
            f"{' and '.join(map(str, editions.values()))} are of different editions, whose classes "
            "differ. Give one edition at a time."
        )
    videos = find_videos(path if path.is_dir() else path.parent)
    spans: list[Span] = []
    problems: list[Problem] = []
    remarks: list[Problem] = []
    for file in files:
        reader = _Reader(file, videos, remarks)
        for line, row in reader.table.rows:
            try:
                spans.append(reader.span(line, row))
            except ValueError as error:
                problems.append(Problem(str(file), line, f"{error}. Row left out."))
    mistyped = dict(_mistyped(spans))
    spans = [span for span in spans if span not in mistyped]
    problems += mistyped.values()
    remarks += _overlaps(spans)
    return Annotations(path, tuple(spans), tuple(problems), tuple(remarks), next(iter(editions)))


class _Reader:
    """One file's rows, in order: a blank name or view repeats the one above."""

    def __init__(self, file: Path, videos: dict[VideoName, Path], remarks: list[Problem]) -> None:
        self.table, self._file, self._videos, self._remarks = _open(file), file, videos, remarks
        self._name = ""
        self._view: str | None = None
        self._remarked: set[str] = set()

    def span(self, line: int, row: dict[str, str]) -> Span:
        if not tables.is_blank(row["file"]):
            self._name, self._view = row["file"], None
        self._view = view_in(row["view"]) or self._view
        if not (named := VideoName.named(self._name)):
            raise ValueError(f"{self._name!r} does not name a view, a driver and a take")
        # Of the three places that name the driver, the annotation file's own name is never wrong.
        driver = driver_in(self._file.name) or named.driver
        for other in (named.driver, row.get("driver", "")):
            if not tables.is_blank(other) and driver_key(other) != driver:
                self._remark(line, f"it names driver {other}, who is taken to be {driver}.")
        if self._view not in {None, named.view}:  # The name was copied down from another view.
            self._remark(
                line, f"its view is taken from its column, {self._view}, and not from {self._name}."
            )
            named = named._replace(view=self._view or named.view)

        classes, number = _classes(self.table), _CLASS.fullmatch(row["label"])
        if tables.is_blank(row["label"]):
            raise ValueError("no class")
        if not number or int(number[1]) >= len(classes):
            raise ValueError(f"{row['label']!r} is not a class from 0 to {len(classes) - 1}")
        unfound = self._file.with_name(f"{named.view}_user_id_{driver}_{named.take}.MP4")
        video = self._videos.get(named._replace(driver=driver), unfound)
        label = classes[int(number[1])]
        return Span(video, *parse_times(row), label, driver, self._file, line, named.view)

    def _remark(self, line: int, message: str) -> None:
        if message not in self._remarked:
            self._remarked.add(message)
            self._remarks.append(Problem(str(self._file), line, message))


def _open(path: Path) -> tables.Table:
    return tables.read_table(path, _COLUMNS, ("file", "view", "start", "end", "label"))


def _classes(table: tables.Table) -> tuple[str, ...]:
    return CLASSES_2023 if "primary" in table.headings["label"].casefold() else CLASSES_2022


def _mistyped(spans: Sequence[Span]) -> Iterator[tuple[Span, Problem]]:
    """Those that cover several others. Either end may be the wrong one, so neither is mended."""
    by_video = defaultdict(list)
    for span in spans:
        by_video[span.video].append(span)
    for span in spans:
        inside = {
            (one.start, one.end): one.line
            for one in by_video[span.video]
            if span.start <= one.start and one.end <= span.end
        }
        del inside[span.start, span.end]  # Itself, and any row that repeats it.
        if len(inside) > 1:
            message = (
                f"it covers {len(inside)} other spans, from line {min(inside.values())}, so a "
                "minute is probably mistyped. Row left out."
            )
            yield span, Problem(str(span.file), span.line, message)


def _overlaps(spans: Sequence[Span]) -> Iterator[Problem]:
    latest: dict[Path, Span | None] = defaultdict(lambda: None)
    for span in sorted(spans, key=lambda span: span.start):
        before = latest[span.video]
        if before and span.start < before.end:
            message = f"it overlaps line {before.line}. Frames with two classes are not used."
            yield Problem(str(span.file), span.line, message)
        if not before or span.end > before.end:
            latest[span.video] = span
