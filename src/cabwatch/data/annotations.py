"""Choosing the reader for behaviours marked in videos."""

from pathlib import Path

from cabwatch.data.spans import Annotations, find_spans, read_spans
from cabwatch.data.syndd.annotations import find_syndd, read_syndd
from cabwatch.errors import InputError


def read_annotations(path: Path) -> Annotations | None:
    """A CSV of spans or SynDD's files, if that is what `path` is or holds."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if own := find_spans(path):
        return read_spans(own)
    return read_syndd(path, files) if (files := find_syndd(path)) else None
