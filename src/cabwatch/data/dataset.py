"""The one form of labelled frames that every reader gives and every method takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cabwatch import behaviours
from cabwatch.errors import Problem
from cabwatch.storage import natural_order

GENERATED = ".generated"
"""Ends such a frame's name, so that it is known even where it is copied without its list."""
PARTS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True, slots=True)
class Frame:
    path: Path
    label: str
    driver: str | None = None
    part: str | None = None
    """`train`, `validation` or `test`, where the data set comes already split."""
    fingerprint: bytes = b""
    """Set once the image has been read; see `fingerprints`."""
    video: Path | None = None
    """The video that it was cut from."""


@dataclass(frozen=True)
class FrameProvenance:
    """Where a generated frame came from."""

    sources: tuple[Path, ...]
    """The real frames that gave its driver and its pose."""
    seen: tuple[str, ...]
    """The drivers that its generator learnt from."""


@dataclass(frozen=True)
class Dataset:
    source: Path
    frames: tuple[Frame, ...]
    problems: tuple[Problem, ...] = ()
    view: str | None = None
    """The camera that was chosen, where there are several."""
    generated: tuple[tuple[Frame, FrameProvenance], ...] = ()
    """Apart from `frames`, so that nothing is ever validated or tested on them."""

    @classmethod
    def of(
        cls,
        source: Path,
        frames: list[Frame],
        problems: Iterable[Problem],
        provenances: Mapping[Path, FrameProvenance] | None = None,
    ) -> Dataset:
        """Build a data set from frames as written, giving each class and driver one spelling."""
        names = behaviours.canonical_names(frame.label for frame in frames)
        drivers: dict[str, str] = {}
        named = (
            replace(
                frame,
                label=names[frame.label],
                driver=frame.driver and drivers.setdefault(driver_key(frame.driver), frame.driver),
            )
            for frame in frames
        )
        real: list[Frame] = []
        made: list[Frame] = []
        for frame in named:
            (made if is_generated(frame.path) else real).append(frame)
        provenances = provenances or {}
        known = tuple(
            (frame, provenances[frame.path]) for frame in made if frame.path in provenances
        )
        if lost := len(made) - len(known):
            message = f"{lost:,} generated frames have no record of their sources. Left out."
            problems = (*problems, Problem(str(source), None, message))
        return cls(source, tuple(real), tuple(problems), generated=known)

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def name(self) -> str:
        """Its folder's."""
        source = self.source.resolve()
        return (source.parent if source.is_file() else source).name

    @property
    def classes(self) -> tuple[str, ...]:
        return behaviours.in_order(frame.label for frame in self.frames)

    @property
    def drivers(self) -> tuple[str, ...]:
        return drivers_of(self.frames)

    def binary(self, safe: str) -> Dataset:
        """The same frames as `safe` and `distracted`."""

        def renamed(frame: Frame) -> Frame:
            is_safe = frame.label == safe
            return replace(frame, label=behaviours.SAFE if is_safe else behaviours.DISTRACTED)

        generated = tuple((renamed(frame), provenance) for frame, provenance in self.generated)
        return replace(self, frames=tuple(map(renamed, self.frames)), generated=generated)


def is_generated(path: Path) -> bool:
    return path.stem.casefold().endswith(GENERATED)


def drivers_of(frames: Iterable[Frame]) -> tuple[str, ...]:
    return tuple(sorted({frame.driver for frame in frames if frame.driver}, key=natural_order))


def driver_key(driver: str) -> str:
    """What two spellings of a driver's id share. A spreadsheet turns `007` into `7` or `7.0`."""
    name = driver.strip().casefold()
    digits = name.removesuffix(".0")
    return str(int(digits)) if digits.isdecimal() and len(digits) < 100 else name
