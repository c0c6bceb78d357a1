"""The labelled frames that `train` and `adapt` learn from."""

from pathlib import Path

from cabwatch.data.dataset import Dataset
from cabwatch.data.footage import Cutter
from cabwatch.data.marked import read_marked
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.data.spans import find_annotations
from cabwatch.errors import InputError


def read_labelled(data: DataLike, cutter: Cutter, safe: str | None) -> Dataset:
    """A data set, or the frames of spans marked in videos."""
    if not isinstance(data, Dataset) and (spans := find_annotations(Path(data))):
        return read_marked(spans, cutter, safe)
    if cutter.region is not None or cutter.stream is not None:
        raise InputError("--region and --stream are for spans marked in videos.")
    return read_dataset(data)
