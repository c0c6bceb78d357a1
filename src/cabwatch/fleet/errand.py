"""What a worker is sent for, on this machine or another."""

from dataclasses import dataclass, replace
from pathlib import Path

from cabwatch.api.recording import Recorder
from cabwatch.api.watching import WatchSettings
from cabwatch.errors import InputError
from cabwatch.media.cards import Drive
from cabwatch.monitor.settings import AlertSettings
from cabwatch.report.drive import Recording
from cabwatch.runtime.model import Model

TRIES = 3
"""For a drive whose worker dies."""
Task = tuple[Drive, Path]
"""A drive, and the folder for its results."""

_RECORDERS: dict[Path, Recorder] = {}
"""The one of this run, so that a worker opens the model once."""


@dataclass(frozen=True)
class Errand:
    model: Path
    fast: bool
    settings: WatchSettings
    extras: tuple[str, ...]
    note: str | None
    recipe: str | None
    token: Path
    """A file in the results folder. Workers stop when it goes."""

    @classmethod
    def of(cls, recorder: Recorder, threads: int, token: Path) -> "Errand":
        model, alerts = recorder.model, AlertSettings.of(recorder.settings.alerts)
        assert isinstance(model, Model)
        settings = replace(recorder.settings, alerts=alerts, threads=threads)
        asked = (settings, recorder.extras, recorder.note, recorder.recipe)
        return cls(model.folder.absolute(), model.fast, *asked, token.absolute())

    def run(self, drive: Drive, folder: Path) -> Recording | None:
        """None if the run has stopped, or if this worker does not share its results folder."""
        if not self.token.exists():
            return None
        if self.token not in _RECORDERS:
            _RECORDERS.clear()
            model = Model(self.model, self.settings.threads, self.fast)
            _RECORDERS[self.token] = Recorder(model, self.settings, self.extras, self.note)
        if (recorder := _RECORDERS[self.token]).recipe != self.recipe:
            raise InputError(f"A worker finds another model at {self.model}, or another cabwatch.")
        return recorder.record(drive, folder, stopping=lambda: not self.token.exists())
