"""A results folder: which videos it has finished, and where each new drive goes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cabwatch.api.recording import Recorder, names_of, part_of
from cabwatch.api.watching import Source
from cabwatch.errors import InputError
from cabwatch.media.cards import Drive, Segment
from cabwatch.monitor.events import read_events
from cabwatch.progress import log
from cabwatch.report import fleet, journal
from cabwatch.report.drive import Recording
from cabwatch.report.journal import Summary
from cabwatch.report.pages import PAGE
from cabwatch.storage import free_name


def drive_folders(out: Path) -> list[Path]:
    found = out.glob(f"*/{journal.SUMMARY}")
    return sorted(path.parent for path in found if not path.parent.name.startswith("."))


def check_free(folder: Path, identity: str | None) -> None:
    if not journal.is_free(folder, identity):
        raise InputError(f"{folder} holds other results. Choose another --out, or pass --force.")


class Ledger:
    """What `drive.json` says in each of some folders. There is no other record."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.summaries: dict[Path, Summary] = {}
        for folder in folders:
            try:
                self.summaries[folder] = Summary.read(folder)
            except InputError as error:
                log.warning(f"{error} That drive is left out.")

    def sort(
        self, segments: Sequence[Segment], recorder: Recorder, renaming: bool
    ) -> tuple[list[Recording], list[Segment]]:
        """The drives that finished some of the videos, and the videos that are still to do.

        With `renaming`, a finished video takes the vehicle, driver and clock time that it has now.
        """
        newest = {
            part.digest: (folder, number)
            for folder, summary in sorted(self.summaries.items(), key=lambda item: item[1].began)
            if summary.complete and all((folder / name).exists() for name in (journal.EVENTS, PAGE))
            for number, part in enumerate(summary.videos)
        }
        owed = []
        parts: dict[Path, list[journal.Part]] = {}
        for segment in segments:
            folder, number = newest.get(segment.digest, (None, 0))
            now = part_of(segment)
            if folder and _is_finished(
                self.summaries[folder], number, now, segment.error, recorder
            ):
                own = parts.setdefault(folder, list(self.summaries[folder].videos))
                told = vars(now)
                names = ("vehicle", "driver", "clock") if renaming else ()
                own[number] = replace(own[number], **{n: told[n] for n in names if told[n]})
            else:
                owed.append(segment)
        return [self._reopen(folder, tuple(own)) for folder, own in parts.items()], owed

    def places(self, out: Path, sources: Sequence[Source]) -> list[Path]:
        """A drive that is here already keeps its folder, and no other takes it."""
        homes: dict[str | None, Path | None] = {
            summary.identity: folder for folder, summary in self.summaries.items()
        }
        taken = {path.name.casefold() for path in out.iterdir()} | set(fleet.FILES)
        cameras = set(fleet.FILES)
        return [
            (homes.pop(one.identity, None) or out / free_name(_stem(one), taken))
            if isinstance(one, Drive)
            else out / _camera_name(one, cameras, taken)
            for one in sources
        ]

    def _reopen(self, folder: Path, videos: tuple[journal.Part, ...]) -> Recording:
        if videos != (summary := self.summaries[folder]).videos:
            (summary := replace(summary, videos=videos)).write(folder)
        return replace(
            Recording.of(folder, summary, list(read_events(folder / journal.EVENTS))), skipped=True
        )


def make_room(out: Path) -> None:
    """Move the results of a lone drive into a folder of their own, so that others can join them."""
    name = Path(Summary.read(out).name).stem
    home = out / free_name(_safe(name), {path.name.casefold() for path in out.iterdir()})
    home.mkdir()
    for file in journal.FILES:
        if (out / file).exists():
            (out / file).rename(home / file)
    log.info(f"The results that were in {out} are now in {home}.")


def _is_finished(
    summary: Summary, number: int, now: journal.Part, error: str | None, recorder: Recorder
) -> bool:
    part = summary.videos[number]
    same = recorder.recipe and summary.recipe == recorder.recipe
    # A video that failed is tried again, unless it will not even open.
    return bool(
        same
        and set(recorder.extras) <= set(summary.extras)
        and part.speed_log == now.speed_log
        and (error or not part.failed)
    )


def _camera_name(camera: str, cameras: set[str], taken: set[str]) -> str:
    name = free_name(_safe(names_of(camera)[0].split("://")[-1]), cameras)
    taken.add(name.casefold())
    return name


def _stem(drive: Drive) -> str:
    first = drive.segments[0]
    return _safe(f"{first.vehicle}_{first.path.stem}" if first.vehicle else first.path.stem)


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name).strip("._")[:80] or "drive"
