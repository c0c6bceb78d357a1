"""DrivFace: drivers from the front, with the direction of each frame's gaze."""

from pathlib import Path

from cabwatch import behaviours
from cabwatch.data.dataset import Dataset
from cabwatch.data.lists import read_list

GAZES = {"1": "look_right", "2": behaviours.SAFE, "3": "look_left"}
_NAMES = {"drivpoints.txt", "drivpoints.csv"}


def find_gazes(path: Path) -> Path | None:
    """DrivFace's list: `path` itself, or directly in that folder."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return next((file for file in files if file.name.casefold() in _NAMES), None)


def read_drivface(path: Path) -> Dataset:
    return read_list(path, GAZES)
