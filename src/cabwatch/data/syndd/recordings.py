"""SynDD's videos. Their names are spelt many ways, so each is known by what its name says."""

import re
from pathlib import Path
from typing import NamedTuple

from cabwatch.data.dataset import driver_key
from cabwatch.data.tables import read_table
from cabwatch.errors import InputError
from cabwatch.storage import find_files

VIEWS = ("dashboard", "rear", "right")
_DRIVER = re.compile(r"user[\s_-]*id[\s_-]*(\d+)", re.IGNORECASE)
_DRIVER_OF_VIDEO = re.compile(r"(?:user[\s_-]*|[\s_-])id[\s_-]*(\d+)", re.IGNORECASE)
"""Some of 2024's names lack the word `user`."""
_TAKE = re.compile(r"[\s_-]+(?:no[\s_-]*audio[\s_-]+)?(\d+)(?:\.\w+)?$", re.IGNORECASE)
_IDS = "video_ids.csv"


class VideoName(NamedTuple):
    driver: str
    take: int
    view: str

    @classmethod
    def named(cls, name: str) -> VideoName | None:
        """From a name such as `Rear_view_user_id_24026_NoAudio_3.MP4`."""
        driver, view = _DRIVER_OF_VIDEO.search(name), view_in(name)
        take = driver and _TAKE.match(name, driver.end())
        return cls(driver_key(driver[1]), int(take[1]), view) if driver and take and view else None


def view_in(text: str) -> str | None:
    words = {"dash": "dashboard", "rear": "rear", "right": "right"}
    return next((view for word, view in words.items() if word in text.casefold()), None)


def view_named(given: str | None) -> str:
    """The dashboard, unless another is given."""
    if view := view_in(given or VIEWS[0]):
        return view
    raise InputError(f"There is no view {given!r}. Choose from {', '.join(VIEWS)}.")


def driver_in(name: str) -> str | None:
    return driver_key(found[1]) if (found := _DRIVER.search(name)) else None


def find_videos(folder: Path) -> dict[VideoName, Path]:
    """Those anywhere below the folder."""
    from cabwatch.media.cards import SUFFIXES  # Here, since it imports PyAV.

    videos: dict[VideoName, Path] = {}
    for path in find_files(folder, SUFFIXES):
        if (named := VideoName.named(path.name)) and videos.setdefault(named, path) != path:
            raise InputError(f"{videos[named]} and {path} are the same recording. Keep one.")
    return videos


def video_ids(folder: Path, videos: dict[VideoName, Path]) -> dict[VideoName, int]:
    """The challenge's numbers, from its list or else by sorted driver and take. Views share one."""
    if not (path := folder / _IDS).exists():
        takes = sorted({one[:2] for one in videos})
        return {one: takes.index(one[:2]) + 1 for one in videos}
    numbers = {}
    columns = {"id": "video ?id | id", "file": "video ?files? | file ?names?"}
    for line, row in read_table(path, columns, ("id", "file"), ragged=True).rows:
        named, number = VideoName.named(row["file"]), row["id"].removesuffix(".0")
        if not (named and number.isdecimal()):
            raise InputError(f"{path}, line {line}: it is not a number and a SynDD video's name.")
        numbers[named[:2]] = int(number)
    if unlisted := [file.name for one, file in videos.items() if one[:2] not in numbers]:
        raise InputError(f"{path} has no id for {unlisted[0]}. Add it, or move the video away.")
    return {one: numbers[one[:2]] for one in videos}
