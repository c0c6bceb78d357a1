"""What `train`, `adapt` and `distill` share: the run directory, and saving the model folder."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from cabwatch import launch
from cabwatch.data.splits import Split
from cabwatch.engine.job import Job, Trained
from cabwatch.errors import InputError, check_extra
from cabwatch.inference import manifest
from cabwatch.inference.folder import Provenance
from cabwatch.inference.graph import check_device, thread_count
from cabwatch.perception import face
from cabwatch.report.model_card import CARD, write_model_card
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.storage import PathLike, atomic_write, is_vacant, remove_work, work_folder

if TYPE_CHECKING:
    from cabwatch.engine.network import Network
    from cabwatch.inference.folder import Exported

_MODEL_FILES = {manifest.MANIFEST, manifest.STATISTICS, manifest.WEIGHTS, CARD}
_MODEL_FILES |= set(map(manifest.graph_file, get_args(manifest.GraphName)))
_MODEL_FILES |= {
    manifest.DETECTOR,
    manifest.SIGLIP,
    *manifest.DWPOSE,
    *map(manifest.face_file, face.MODELS),
}


class RunDirectory:
    """Makes one model folder. What a rerun can use after a kill is kept in `OUT.checkpoints`."""

    def __init__(
        self, out: PathLike, force: bool, threads: int | None, device: str = "cpu"
    ) -> None:
        check_device(device)
        self.out, self._force, self.device = Path(out), force, device
        self.threads = own_threads(threads)
        self._check_out()
        self._work = work_folder(self.out)
        self.frames = self._work / "frames"
        """For frames cut from footage, and what is worked out about them."""
        self._used = [self.frames]

    def start_torch(self, seed: int) -> None:
        check_extra("train")  # Now, and not after the slow part.
        import torch

        from cabwatch.engine import devices

        devices.use(self.device, self.threads)
        torch.manual_seed(seed)

    def load(self, model: ModelLike) -> Model:
        """A teacher. Call it after `start_torch`."""
        from cabwatch.engine import devices

        device = devices.for_graphs()
        opened = load(model, self.threads, device=device)
        return (
            opened
            if opened.device == device
            else Model(opened.folder, self.threads, opened.fast, device)
        )

    def job(self, split: Split, classes: tuple[str, ...], method: object, **options: Any) -> Job:
        """A job whose checkpoints' name changes with anything that would change the weights."""
        job = Job(split, classes, self._work, **options)
        taught = job.teacher and job.teacher.key
        name = split.digest(
            method, classes, job.seed, job.epochs, job.backbone, job.settings, taught
        )
        self._used.append(checkpoints := self._work / name)
        checkpoints.mkdir(parents=True, exist_ok=True)
        return replace(job, checkpoints=checkpoints)

    def finish(
        self,
        trained: Trained,
        job: Job,
        provenance: Provenance,
        known: Mapping[manifest.GraphName, Model] | None = None,
    ) -> Model:
        """Calibrate and save. Of several processes, only the first does."""
        from cabwatch.engine import calibration, distributed

        distributed.on_main_process(
            lambda: self.save(
                trained.network, calibration.calibrate(trained, job, known), provenance
            )
        )
        return Model(self.out, self.threads)

    def save(
        self,
        network: Network,
        graphs: Mapping[manifest.GraphName, Exported],
        provenance: Provenance,
    ) -> None:
        from cabwatch.engine.saving import save

        with atomic_write(self.out) as draft:
            save(draft, network, graphs, provenance)
            write_model_card(draft)
            self._check_out()
            if self.out.exists():  # What else a person keeps there, such as a report, stays.
                ours = {os.fspath(self.out): _MODEL_FILES}
                shutil.copytree(
                    self.out, draft, True, lambda at, _: ours.get(at, ()), dirs_exist_ok=True
                )
        remove_work(*self._used)

    def _check_out(self) -> None:
        out = self.out
        if is_vacant(out):
            return
        if not any((out / name).exists() for name in (manifest.MANIFEST, manifest.STATISTICS)):
            raise InputError(f"{out} exists, and is not a model folder. Choose another --out.")
        if not self._force:
            raise InputError(f"{out} already holds a model. Choose another --out, or pass --force.")


def settings_of(trained: Trained) -> dict[str, Any]:
    from cabwatch.engine.network import architecture

    return {"backbone": architecture(trained.backbone)} | asdict(trained.recipe) | trained.chosen


def own_threads(threads: int | None) -> int:
    return launch.share_of(thread_count(None)) if threads is None else thread_count(threads)


def check_counts(seed: int, **counts: int | None) -> None:
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    if low := [name for name, count in counts.items() if count is not None and count < 1]:
        raise InputError(f"The {' and the '.join(low)} must be 1 or more.")
