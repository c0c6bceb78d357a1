"""Behaviours marked in videos: a CSV of video, start, end and label."""

from dataclasses import dataclass
from pathlib import Path

from cabwatch.data import tables
from cabwatch.errors import InputError, Problem

_COLUMNS = {
    "video": "video( ?(file|path|name))? | file( ?(path|name))? | path | clip",
    "start": "(start|begin|from)( ?time)?( (in )?(s|sec|secs|seconds))?",
    "end": "(end|stop|to)( ?time)?( (in )?(s|sec|secs|seconds))?",
    "label": "label | class( ?name)? | behaviou?r | activity",
    "driver": "(driver|subject)( ?id)?",
}


@dataclass(frozen=True)
class Span:
    video: Path
    start: float
    end: float
    label: str
    driver: str | None
    line: int


@dataclass(frozen=True)
class Annotations:
    source: Path
    spans: tuple[Span, ...]
    problems: tuple[Problem, ...]


def open_spans(path: Path) -> tables.Table:
    return tables.read_table(path, _COLUMNS, required=("video", "start", "end", "label"))


def find_annotations(path: Path) -> Path | None:
    """`path` if it is a CSV of spans, or the one such file in that folder."""
    found = tables.find_tables(path, open_spans)
    if len(found) > 1:
        names = ", ".join(file.name for file in found)
        raise InputError(f"{path} holds several lists of spans ({names}). Name the one to use.")
    return found[0] if found else None


def read_spans(path: Path) -> Annotations:
    spans, problems = [], []
    for line, row in open_spans(path).rows:
        try:
            if empty := [name for name in _COLUMNS if tables.is_blank(row.get(name, name))]:
                raise ValueError(f"no {' or '.join(empty)}")
            start, end = tables.parse_seconds(row["start"]), tables.parse_seconds(row["end"])
            if end <= start:
                raise ValueError(f"the end ({row['end']}) is not after the start ({row['start']})")
        except ValueError as error:
            problems.append(Problem(str(path), line, f"{error}."))
            continue
        video = path.parent / row["video"].replace("\\", "/")
        spans.append(Span(video, start, end, row["label"], row.get("driver"), line))
    return Annotations(path, tuple(spans), tuple(problems))
