"""Watching sources into a results folder."""

import hashlib
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from cabwatch.api.loading import as_recognizer
from cabwatch.api.watching import Source, Watcher, WatchSettings, announce_wait, find_sources
from cabwatch.errors import InputError
from cabwatch.media import live
from cabwatch.media.cards import Drive, sample_digest
from cabwatch.monitor.events import Event
from cabwatch.progress import log
from cabwatch.report import explanation, journal
from cabwatch.report.drive import Recording, write_index, write_report
from cabwatch.report.footage import Footage
from cabwatch.report.journal import Journal, Summary
from cabwatch.report.pages import PAGE
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Recognizer
from cabwatch.storage import PathLike, free_name

Listener = Callable[[str, Event], None]


def record(
    sources: PathLike | int | Sequence[PathLike | int],
    model: Recognizer | PathLike,
    out: PathLike,
    settings: WatchSettings | None = None,
    *,
    clips: bool = False,
    annotate: bool = False,
    explain: bool = False,
    force: bool = False,
    note: str | None = None,
    on_event: Listener | None = None,
) -> list[Recording]:
    """Watch each source, and write its events and report to `out`, or to a folder in it.

    `on_event` gets a source's name and each of its events as `watch` would yield them. What
    cannot be read does not stop the rest: see each recording's `summary.problems`. On Ctrl-C or
    SIGTERM the open events are ended and the reports written, with `summary.complete` false.
    """
    settings, out = settings or WatchSettings(), Path(out)
    given = [sources] if isinstance(sources, str | os.PathLike | int) else sources
    found = find_sources(given, settings)
    if (clips or annotate) and not all(isinstance(source, Drive) for source in found):
        raise InputError("--clips and --annotate read the footage again, so they need files.")
    match found:
        case [Drive(segments=[only])] if only.error:
            raise InputError(f"{only.path}: {only.error}")

    recognizer = as_recognizer(model, settings.threads, settings.alerts)
    watchers = [Watcher(source, recognizer, settings) for source in found]
    explainer = None
    if explain:
        from cabwatch.api.explaining import Explainer

        explainer = Explainer(recognizer)
        for watcher in watchers:
            watcher.least_width = explanation.WIDTH
    summaries = [_summary(watcher, note) for watcher in watchers]
    folders = [out] if len(found) == 1 else [out / name for name in _folder_names(summaries)]
    if not force:
        for folder, summary in zip(folders, summaries, strict=True):
            journal.check_free(folder, summary.identity)
        if len(found) > 1 and not any(out.glob(f"*/{journal.SUMMARY}")):
            journal.check_free(out, None)

    announce_wait(found, recognizer, settings)

    def run(index: int) -> Recording | None:
        watcher, folder = watchers[index], folders[index]
        if watcher.stopping:
            return None
        try:
            summary = _watch_into(folder, watcher, summaries[index], clips, on_event)
        except BaseException:
            _stop(watchers)
            raise
        recording = write_report(folder, summary)
        # Afterwards, since a second for each picture would hold up a camera's alerts.
        if explainer and (watcher.live or not watcher.stopping):
            journal.explain_events(folder, explainer.read)
            write_report(folder, summary)
        if (clips or annotate) and watcher.frames and not watcher.stopping:
            assert isinstance(watcher.source, Drive)
            footage = Footage(watcher.source, settings.stream, watcher.threads)
            footage.write_clips(recording.events, folder)
            if annotate:
                path = folder / journal.ANNOTATED
                footage.write_annotated(recording.events, summary.duration, watcher.region, path)
            write_report(folder, summary)  # Now with its links.
        return recording

    # Cameras cannot wait their turn, so each has a thread. Drives come first in `found`.
    drives = sum(isinstance(source, Drive) for source in found)
    with ThreadPoolExecutor(len(found)) as pool, _stop_on_signal(watchers):
        cameras = pool.map(run, range(drives, len(found)))
        recordings = [done for done in (*map(run, range(drives)), *cameras) if done]
    if len(found) > 1:
        write_index(out, recordings)
    return recordings


def _watch_into(
    folder: Path, watcher: Watcher, summary: Summary, clips: bool, on_event: Listener | None
) -> Summary:
    width = max(journal.PICTURE_WIDTH, watcher.least_width)
    with closing(Journal(folder, summary, width)) as written:
        for moment in watcher:
            if moment.pixels is not None:
                written.remember(moment.t, moment.pixels)
            for event in moment.events:
                if not event.ongoing:
                    event = written.add(event, clips)
                if on_event and (watcher.live or not event.ongoing):
                    on_event(summary.name, event)
    return replace(
        summary,
        duration=round(watcher.end, 3),
        frames=watcher.frames,
        complete=watcher.live or not watcher.stopping,
        problems=tuple(watcher.problems),
        warnings=tuple(watcher.warnings),
    )


def _summary(watcher: Watcher, note: str | None) -> Summary:
    source, model, settings = watcher.source, watcher.model, watcher.settings
    names = _names(source)
    return Summary(
        name=names[0],
        sources=names,
        model=model.folder.resolve().name if isinstance(model, Model) else type(model).__name__,
        settings={
            "rate": watcher.rate,
            "region": watcher.region and str(watcher.region),
            "mirror": settings.mirror,
            "stream": settings.stream,
            "alerts": asdict(watcher.alerts),
        },
        identity=_identity(source) if isinstance(source, Drive) else None,
        note=note,
    )


def _names(source: Source) -> list[str]:
    if isinstance(source, Drive):
        return [segment.path.name for segment in source.segments]
    return [live.redact(source)]


def _identity(drive: Drive) -> str:
    """By content, because cards reuse names."""
    files = (segment.path for segment in drive.segments if segment.path.is_file())
    return hashlib.sha256(b"".join(map(sample_digest, files))).hexdigest()


def _folder_names(summaries: Sequence[Summary]) -> Iterator[str]:
    taken = {PAGE}
    for summary in summaries:
        stem = Path(summary.name).stem if summary.identity else summary.name.split("://")[-1]
        yield free_name(re.sub(r"[^\w.-]+", "_", stem).strip("._")[:80] or "drive", taken)


def _stop(watchers: Sequence[Watcher]) -> None:
    for watcher in watchers:
        watcher.stopping = True


@contextmanager
def _stop_on_signal(watchers: Sequence[Watcher]) -> Iterator[None]:
    """The first signal stops between frames, so that open events can end. A second one acts."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if is_main}

    def restore() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        log.info("Stopping, and writing the report.")
        _stop(watchers)
        restore()

    for number in earlier:
        signal.signal(number, stop)
    try:
        yield
    finally:
        _stop(watchers)
        restore()
