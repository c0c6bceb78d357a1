"""Who watches each source: this process, a process for each core, or a cluster."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cabwatch.api.recording import Listener, Recorder
from cabwatch.api.watching import Source
from cabwatch.fleet.errand import TRIES, Errand, Task
from cabwatch.fleet.stopping import Stop, stop_on_signal
from cabwatch.media.cards import Drive
from cabwatch.progress import progress
from cabwatch.report.drive import Recording
from cabwatch.runtime.model import Model

_CORES_FOR_A_LARGE_MODEL = 4
_WORTH_PROCESSES = 30
"""Seconds of footage. Starting them takes as long as watching less."""


@dataclass(frozen=True)
class Dispatcher:
    recorder: Recorder
    out: Path
    cores: int
    on_ray: bool
    on_event: Listener | None

    def run(self, places: Mapping[Source, Path]) -> tuple[list[Recording], bool]:
        """The recordings, in the order of `places`, and whether a signal cut the run short."""
        tasks = [(one, folder) for one, folder in places.items() if isinstance(one, Drive)]
        cameras = [one for one in places if isinstance(one, str)]
        # Cameras cannot wait their turn, so each has a thread.
        with ThreadPoolExecutor(len(cameras) or 1) as pool, stop_on_signal() as stop:
            live = pool.map(lambda camera: self._here(camera, places[camera], stop), cameras)
            done = {one.folder: one for one in (*self._drives(tasks, stop), *live)}
            stopped = stop() and not all(folder in done for _, folder in tasks)
        return [done[folder] for folder in places.values() if folder in done], stopped

    def _here(self, source: Source, folder: Path, stop: Stop) -> Recording:
        try:
            return self.recorder.record(source, folder, self.on_event, stop)
        except BaseException:
            stop.ask()
            raise

    def _drives(self, tasks: list[Task], stop: Stop) -> Iterator[Recording]:
        seconds = sum(drive.duration for drive, _ in tasks)
        if not (answers := self._spread(tasks, seconds, stop)):
            yield from (self._here(*task, stop) for task in tasks if not stop())
            return
        with progress("Watching", seconds) as advance:
            for (drive, folder), recording in answers:
                if not recording and not stop():
                    cause = f"its worker died {TRIES} times. The drive counts as not seen."
                    recording = self.recorder.give_up(drive, folder, cause)
                if recording:
                    # Only now, so that a drive that is begun again repeats no event.
                    for event in recording.events if self.on_event else ():
                        self.on_event(recording.summary.name, event)  # type: ignore[misc]
                    yield recording
                advance(drive.duration)

    def _spread(
        self, tasks: list[Task], seconds: float, stop: Stop
    ) -> Iterator[tuple[Task, Recording | None]] | None:
        model = self.recorder.model
        if not (isinstance(model, Model) and tasks):
            return None
        # A large model keeps many cores busy by itself, and a copy for each would not fit.
        is_light = (
            model.is_small and model.device == "cpu" and "explain" not in self.recorder.extras
        )
        longest_first = sorted(tasks, key=lambda task: -task[0].duration)
        if self.on_ray:
            from cabwatch.fleet import cluster

            threads = 1 if is_light else min(_CORES_FOR_A_LARGE_MODEL, cluster.largest_node())
            return cluster.spread(self._errand(threads, stop), longest_first)
        workers = min(self.cores, len(tasks))
        if is_light and workers > 1 and seconds > _WORTH_PROCESSES:
            from cabwatch.fleet import cores

            return cores.spread(self._errand(self.cores // workers, stop), longest_first, workers)
        return None

    def _errand(self, threads: int, stop: Stop) -> Errand:
        return Errand.of(self.recorder, threads, stop.token_in(self.out))
