"""KiD3: an image embedding, a scene graph and pose features, joined in an MLP."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cabwatch.data.dataset import Frame
from cabwatch.media.images import read_image
from cabwatch.methods.kid3.network import Fusion
from cabwatch.methods.kid3.vision import Vision, fit_vision
from cabwatch.methods.settings import KiD3Settings
from cabwatch.perception.scenes import open_reader
from cabwatch.runtime.scene.clues import clues_of
from cabwatch.runtime.scene.found import Scene, scene_size
from cabwatch.training.batches import class_numbers
from cabwatch.training.cached import fit_cached
from cabwatch.training.job import Job, Recipe, Trained
from cabwatch.training.loop import score
from cabwatch.training.network import Network

RECIPE = Recipe(epochs=30, learning_rate=2e-3, batch_size=64)
_TRUSTS = (1.0, 0.7, 0.5, 0.35, 0.25, 0.15)


class Scenes:
    """Reads those of a job's frames, with the parts that its settings need."""

    def __init__(self, settings: KiD3Settings, example: Frame) -> None:
        size = scene_size(read_image(example.path).shape)
        parts = (settings.estimator, settings.detector) if settings.looks else (None, None)
        from_files = settings.graph and settings.triplets == "files"
        self.reader, self.settings, self.parts = open_reader(size, 1, *parts, from_files)

    def __call__(self, frames: Sequence[Frame]) -> list[Scene]:
        return self.reader.read_files([frame.path for frame in frames], torch.get_num_threads())


class KiD3(Network):
    def __init__(self, vision: Vision, scenes: Scenes, words: tuple[str, ...]) -> None:
        super().__init__()
        self.vision, self.size, self._scenes = vision, vision.size, scenes
        self.scene, self.parts = replace(scenes.settings, words=words), scenes.parts
        self.fusion: Fusion

    def outputs(self, frames: Tensor, *clues: Tensor) -> tuple[Tensor, ...]:
        triplets, measures, driver = clues
        embedding, view, strength, saliency = self.vision(frames)
        # If the training frames nearly always had a person found, having none is an empty seat.
        strength = strength * (driver if self.parts or self._scenes.settings.pose else 1)
        return self.fusion(embedding, triplets, measures), view, strength, saliency

    def clues(self, frames: Sequence[Frame]) -> dict[str, np.ndarray]:
        assert self.scene
        return clues_of(self._scenes(frames), self.scene)

    def inputs(self, frames: Sequence[Frame], embedding: Tensor) -> list[Tensor]:
        clues = self.clues(frames)
        return [embedding, *(torch.from_numpy(clues[name]) for name in ("triplets", "measures"))]

    def answer(self, frames: Sequence[Frame]) -> np.ndarray:
        return self.decide(frames, self.vision.embed(frames))

    @torch.no_grad()
    def decide(self, frames: Sequence[Frame], embedding: Tensor) -> np.ndarray:
        return self.fusion(*self.inputs(frames, embedding)).numpy()


def train(job: Job) -> Trained:
    scenes = Scenes(job.settings, job.split.train[0])
    scenes(frames := (*job.split.train, *job.split.validation))  # A bad file is named first.
    vision, backbone = fit_vision(job)
    return join(job, vision, backbone, scenes, vision.embed(frames))


def join(job: Job, vision: Vision, backbone: str, scenes: Scenes, embedding: Tensor) -> Trained:
    """Train the GCN and the MLP. `embedding` is of the training and then the validation frames."""
    settings, train, validation = job.settings, job.split.train, job.split.validation
    words = sorted({word for scene in scenes(train) for one in scene.triplets for word in one})
    network = KiD3(vision, scenes, tuple(words))
    inputs = network.inputs((*train, *validation), embedding)
    job.seed_torch()
    network.fusion = fusion = Fusion(
        settings, embedding.shape[1], len(words), inputs[2][: len(train)], len(job.classes)
    )
    recipe = fit_cached("Joining", fusion, inputs, job, RECIPE)

    @torch.no_grad()
    def logits(trust: float) -> Tensor:
        fusion.trust.fill_(trust)
        return fusion(*(one[len(train) :] for one in inputs))

    labels = class_numbers(validation, job.classes)
    mixed = settings.vision and (settings.graph or settings.pose) and validation
    trust = min(
        _TRUSTS if mixed else [1.0], key=lambda one: score(logits(one), labels, recipe).loss
    )
    chosen = {
        "trust": trust,
        "estimator": scenes.settings.pose,
        "detector": _name(settings.detector),
    }
    return Trained(network.eval(), backbone, recipe, {"default": logits(trust).numpy()}, chosen)


def _name(detector: str | None) -> str | None:
    """A model folder holds no path."""
    return Path(detector).resolve().name if detector and Path(detector).is_dir() else detector
