"""A generator's folder: trained if it is not there, and otherwise opened."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.torch
import torch
from diffusers import UNet2DConditionModel
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError

from cabwatch.cache import content_key
from cabwatch.data.dataset import Frame, driver_key, drivers_of
from cabwatch.data.splits import Split
from cabwatch.engine import distributed
from cabwatch.errors import InputError, validation_message
from cabwatch.exporting.tracing import weights_digest
from cabwatch.methods.pqdaf.conditions import Conditions
from cabwatch.methods.pqdaf.network import Generator
from cabwatch.methods.pqdaf.poses import median_pose
from cabwatch.methods.pqdaf.settings import GeneratorSettings
from cabwatch.methods.pqdaf.training import train_generator
from cabwatch.progress import log
from cabwatch.storage import atomic_write, read_text, remove_work, work_folder

RECORD, WEIGHTS = "generator.json", "weights.safetensors"
_FRAMES_FOR_MEDIAN = 100


@dataclass(frozen=True)
class Record:
    settings: GeneratorSettings
    drivers: tuple[str, ...]
    frames: int
    digest: str
    """Of its frames, its settings and its seed."""
    unet: dict[str, Any]
    schedule: dict[str, Any]
    format: Literal[1] = 1
    files: tuple[str, ...] | None = None
    """A short hash of each frame that it learnt from. Release 0.1.0 did not save them."""


@dataclass(frozen=True)
class TrainedGenerator:
    """A trained generator, with the frozen parts that it works with."""

    record: Record
    network: Generator
    conditions: Conditions
    frames: Sequence[Frame]
    """All that may be looked at, without their labels."""

    @cached_property
    def key(self) -> str:
        """Changes with what it paints."""
        seats = {driver: seat.tolist() for driver, seat in self.median_poses.items()}
        return weights_digest(self.network, self.record.settings, self.conditions.key, seats)

    @cached_property
    def median_poses(self) -> dict[str | None, np.ndarray]:
        """Each driver's. A few shots would not do: one that reaches behind moves the seat."""
        median_poses: dict[str | None, np.ndarray] = {}
        for driver in drivers_of(self.frames):
            own = [frame.path for frame in self.frames if frame.driver == driver]
            found = self.conditions.skeletons(own[:: math.ceil(len(own) / _FRAMES_FOR_MEDIAN)])
            if any(found):
                median_poses[driver] = median_pose(filter(None, found))
        return median_poses


_RECORDS = TypeAdapter(Record)


def open_generator(
    folder: Path,
    split: Split,
    settings: GeneratorSettings | None,
    seed: int,
    unseen: Sequence[Frame] = (),
) -> TrainedGenerator:
    """If need be, it is trained on all but the test frames.

    One that has seen a test driver, or any of the `unseen` frames, is refused.
    """
    frames, barred = split.used, drivers_of(split.test)
    if not folder.exists():
        return _train(folder, frames, settings or GeneratorSettings(), seed)
    try:
        record = _RECORDS.validate_json(read_text(folder / RECORD))
    except ValidationError as error:
        raise InputError(
            f"{folder / RECORD}: it is damaged ({validation_message(error)})."
        ) from error
    if settings and settings != record.settings:
        raise InputError(f"{folder} was trained with other settings. Choose another --generator.")
    if seen := [name for name in barred if driver_key(name) in map(driver_key, record.drivers)]:
        raise InputError(
            f"The generator {folder} has seen {', '.join(seen)}, so a model that learns from its "
            "frames could not be tested on them. Choose another --generator."
        )
    if unseen and (record.files is None or not set(record.files).isdisjoint(_hashes(unseen))):
        raise InputError(
            f"The generator {folder} may have seen the frames that the shots come from, which the "
            "paper's must not. Give it the --seed and --preset that trained it, or choose another "
            "--generator."
        )
    conditions = Conditions(record.settings, frames[0].path)
    unet = UNet2DConditionModel.from_config(record.unet)
    generator = Generator(unet, record.schedule, conditions.token_width, not record.settings.unet)
    try:
        generator.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{folder / WEIGHTS}: these are not its generator's weights.") from error
    return TrainedGenerator(
        record, generator.to(memory_format=torch.channels_last).eval(), conditions, frames
    )


def _train(
    folder: Path, frames: Sequence[Frame], settings: GeneratorSettings, seed: int
) -> TrainedGenerator:
    conditions = Conditions(settings, frames[0].path)
    found = zip(frames, conditions.skeletons([frame.path for frame in frames]), strict=True)
    if not (skeletons := {frame: skeleton for frame, skeleton in found if skeleton}):
        raise InputError("No pose was found in any frame, so there is nothing to generate from.")
    drivers = drivers_of(skeletons)
    log.info(f"Training the generator on {len(skeletons):,} frames of {len(drivers)} drivers.")
    digest = Split(tuple(skeletons), (), (), "driver").digest(settings, seed, conditions.key)
    checkpoints = work_folder(folder) / digest
    generator = train_generator(settings, conditions, skeletons, seed, checkpoints)

    unet = {name: value for name, value in generator.unet.config.items() if name[0] != "_"}
    record = Record(
        settings,
        drivers,
        len(skeletons),
        digest,
        unet,
        generator.schedule,
        files=_hashes(skeletons),
    )
    distributed.on_main_process(lambda: _save(folder, record, generator, checkpoints))
    return TrainedGenerator(record, generator, conditions, frames)


def _hashes(frames: Iterable[Frame]) -> tuple[str, ...]:
    return tuple(content_key(frame.path)[:8].hex() for frame in frames)


def _save(folder: Path, record: Record, generator: Generator, checkpoints: Path) -> None:
    with atomic_write(folder) as draft:
        draft.mkdir()
        weights = {name: tensor.contiguous() for name, tensor in generator.state_dict().items()}
        safetensors.torch.save_file(weights, draft / WEIGHTS)
        (draft / RECORD).write_bytes(_RECORDS.dump_json(record, indent=2))
    remove_work(checkpoints)
