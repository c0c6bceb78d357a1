"""Choosing the reader for what the user points at."""

from pathlib import Path

from cabwatch.data import tables
from cabwatch.data.dataset import Dataset
from cabwatch.data.drivface import find_gazes, read_drivface
from cabwatch.data.folders import read_folders
from cabwatch.data.lists import open_list, read_list
from cabwatch.errors import InputError
from cabwatch.storage import PathLike

DataLike = Dataset | PathLike


def read_dataset(data: DataLike) -> Dataset:
    """Read a CSV list, a folder that holds one, DrivFace or class folders. No image is opened."""
    if isinstance(data, Dataset):
        return data
    path = Path(data)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if gazes := find_gazes(path):
        return read_drivface(gazes)
    if not path.is_dir():
        return read_list(path)
    lists = tables.find_tables(path, open_list)
    if len(lists) > 1:
        names = ", ".join(file.name for file in lists)
        raise InputError(f"{path} holds several lists of frames ({names}). Name the one to use.")
    return read_list(lists[0]) if lists else read_folders(path)
