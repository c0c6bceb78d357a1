"""Watching sources into a results folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cabwatch.api.loading import as_recognizer
from cabwatch.api.recording import Listener, Recorder
from cabwatch.api.watching import Source, WatchSettings, announce_wait, files_and_cameras
from cabwatch.errors import InputError
from cabwatch.fleet.dispatching import Dispatcher
from cabwatch.fleet.ledger import Ledger, check_free, drive_folders, make_room
from cabwatch.fleet.naming import Naming
from cabwatch.media import cards
from cabwatch.progress import log
from cabwatch.report import journal
from cabwatch.report.drive import Recording
from cabwatch.report.fleet import write_fleet
from cabwatch.report.pages import PAGE
from cabwatch.runtime.graph import thread_count
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Recognizer
from cabwatch.storage import PathLike


class Recordings(list[Recording]):
    stopped = False
    """A signal came before every drive was begun."""


def record(
    sources: PathLike | int | Sequence[PathLike | int],
    model: Recognizer | PathLike,
    out: PathLike,
    settings: WatchSettings | None = None,
    *,
    clips: bool = False,
    annotate: bool = False,
    explain: bool = False,
    pattern: str | None = None,
    roster: PathLike | None = None,
    ray: bool | str = False,
    force: bool = False,
    note: str | None = None,
    on_event: Listener | None = None,
) -> Recordings:
    """Watch each source, and write its events and report to `out`, or to a folder in it.

    `on_event` gets a source's name and each of its events as `watch` would yield them. What
    cannot be read does not stop the rest: see each recording's `summary.problems`. On Ctrl-C or
    SIGTERM the open events are ended and the reports written, with `summary.complete` false.

    Videos that `out` has finished come first, as `skipped`. A `pattern` or a `roster` says whose
    each video is. `ray` is a cluster's address, or True for `RAY_ADDRESS` or else this machine.
    """
    settings, out, naming = settings or WatchSettings(), Path(out), Naming(pattern, roster)
    paths, cameras = files_and_cameras(
        [sources] if isinstance(sources, str | os.PathLike | int) else sources
    )
    if cameras and (clips or annotate or ray):
        raise InputError("--clips, --annotate and --ray need files, and not a camera.")
    cores = thread_count(settings.threads or (model.threads if isinstance(model, Model) else None))
    segments = naming.describe(
        cards.find_segments(paths, settings.include, settings.stream, cores), paths
    )
    if len(segments) == 1 and not cameras and segments[0].error:
        raise InputError(f"{segments[0].path}: {segments[0].error}")
    asked = {"clips": clips, "annotate": annotate, "explain": explain}
    recognizer = as_recognizer(model, settings.threads, settings.alerts)
    recorder = Recorder(recognizer, settings, tuple(name for name in asked if asked[name]), note)
    if ray and not (isinstance(recognizer, Model) and recognizer.device == "cpu"):
        raise InputError("--ray needs a model folder, which its workers run on their CPUs.")

    found: list[Source] = [*cards.join(segments), *cameras]
    of_folder = any(path.is_dir() for path in paths)
    identity = found[0].identity if found and isinstance(found[0], cards.Drive) else None
    joins_another = of_folder and not force and not journal.is_free(out, identity)
    with ExitStack() as stack:
        if is_fleet := bool(len(found) != 1 or naming or joins_another or _is_fleet(out)):
            stack.enter_context(_as_fleet(out, force))
        elif not force:
            check_free(out, identity)
        ledger = Ledger(
            drive_folders(out) if is_fleet else [out] * (out / journal.SUMMARY).exists()
        )
        done = Recordings()
        if not force and (is_fleet or of_folder):
            finished, owed = ledger.sort(segments, recorder, bool(naming))
            if finished and (is_fleet or not owed):
                log.info(f"Skipping {len(segments) - len(owed):,} videos that are done already.")
                done, found = Recordings(finished), [*cards.join(owed), *cameras]
        places = dict(zip(found, ledger.places(out, found) if is_fleet else [out], strict=False))
        for camera in () if force else cameras:
            check_free(places[camera], None)
        announce_wait(found, recognizer, settings)

        if ray and found:
            from cabwatch.fleet import cluster

            address = ray if isinstance(ray, str) else os.environ.get("RAY_ADDRESS", cluster.LOCAL)
            stack.enter_context(cluster.connected(address, cores))
        new, done.stopped = Dispatcher(recorder, out, cores, bool(ray), on_event).run(places)
        done += new
        if is_fleet:
            write_fleet(out, Ledger(drive_folders(out)).summaries)
    return done


def _is_fleet(out: Path) -> bool:
    return (
        not (out / journal.SUMMARY).exists() and (out / PAGE).exists() and bool(drive_folders(out))
    )


@contextmanager
def _as_fleet(out: Path, force: bool) -> Iterator[None]:
    """Make `out` a folder of drives, for one run at a time."""
    from filelock import FileLock, Timeout

    is_drive = (out / journal.SUMMARY).exists()
    if not (force or is_drive or drive_folders(out)):
        check_free(out, None)
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"Another `watch` is writing to {out}. Wait, or choose another --out."
        ) from error
    with lock:
        if is_drive:
            make_room(out)
        yield
