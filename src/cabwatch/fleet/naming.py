"""Giving each video its vehicle, its driver and its clock time."""

from collections.abc import Sequence
from pathlib import Path

from cabwatch.errors import InputError
from cabwatch.fleet.pattern import PathPattern
from cabwatch.fleet.roster import Roster
from cabwatch.media.cards import Segment
from cabwatch.progress import log
from cabwatch.storage import PathLike


class Naming:
    """Where both a pattern and a roster speak, the roster wins."""

    def __init__(self, pattern: str | None, roster: PathLike | None) -> None:
        self._pattern = None if pattern is None else PathPattern(pattern)
        self._roster = None if roster is None else Roster(Path(roster))

    def __bool__(self) -> bool:
        return bool(self._pattern or self._roster)

    def describe(self, segments: Sequence[Segment], sources: Sequence[Path]) -> list[Segment]:
        named = list(segments)
        if pattern := self._pattern:
            folders = {source for source in sources if source.is_dir()}
            paths = [_below(segment.path, folders) for segment in segments]
            fitted = list(map(pattern.describe, segments, paths))
            strays = [path for path, one in zip(paths, fitted, strict=True) if not one]
            _remark(strays, len(paths), f"The pattern {pattern.text!r} does not fit")
            named = [one or segment for one, segment in zip(fitted, segments, strict=True)]
        if self._roster:
            before, named = named, self._roster.describe(named)
            pairs = zip(before, named, strict=True)
            strays = [str(old.path) for old, new in pairs if old == new and not new.driver]
            _remark(strays, len(named), "The roster says nothing of")
        return named


def _below(file: Path, folders: set[Path]) -> str:
    folder = next((parent for parent in file.parents if parent in folders), None)
    return (file.relative_to(folder) if folder else file).as_posix()


def _remark(strays: Sequence[str], videos: int, complaint: str) -> None:
    if strays and len(strays) == videos:
        raise InputError(
            f"{complaint} the videos, such as {strays[0]}. Correct it, or leave it out."
        )
    if strays:
        log.warning(f"{complaint} {len(strays):,} of {videos:,} videos, such as {strays[0]}.")
