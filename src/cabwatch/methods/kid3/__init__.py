"""KiD3: an image embedding, a scene graph and pose features, joined in an MLP."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.data.dataset import Frame
from cabwatch.engine.batches import class_numbers
from cabwatch.engine.cached import fit_cached, refit_cached
from cabwatch.engine.encoder import open_encoder
from cabwatch.engine.job import Job, Recipe, Trained
from cabwatch.engine.loop import score
from cabwatch.engine.network import Network
from cabwatch.methods.kid3.network import Fusion
from cabwatch.methods.kid3.scenes import Scenes
from cabwatch.methods.kid3.vision import BACKBONE, Vision, fit_vision, recipe_for
from cabwatch.methods.settings import KiD3Settings

RECIPE = Recipe(epochs=20, learning_rate=2e-3, batch_size=64)
_TRUSTS = (1.0, 0.7, 0.5, 0.35, 0.25)


class KiD3(Network):
    def __init__(self, vision: Vision, scenes: Scenes, fusion: Fusion) -> None:
        super().__init__()
        self.vision, self.fusion, self._scenes = vision, fusion, scenes
        self.size, self.scene, self.parts = vision.size, scenes.settings, scenes.parts
        self._finds_people = bool(scenes.settings.pose or scenes.settings.objects)

    def outputs(self, frames: Tensor, *auxiliary: Tensor) -> tuple[Tensor, ...]:
        triplets, measures, driver = auxiliary
        embedding, view, presence, saliency = self.vision(frames)
        # If the training frames nearly always had a person found, having none is an empty seat.
        presence = presence * driver if self._finds_people else presence
        return self.fusion(embedding, triplets, measures), view, presence, saliency

    def auxiliary(self, frames: Sequence[Frame]) -> dict[str, np.ndarray]:
        return self._scenes.auxiliary(frames)

    @torch.no_grad()
    def predict_logits(self, frames: Sequence[Frame]) -> np.ndarray:
        return self.fusion(self.vision.embed(frames), *self._scenes.inputs(frames)).numpy()


def train(job: Job) -> Trained:
    frames = (*job.split.train, *job.split.validation)
    scenes = Scenes(job.settings, job.split.train)
    auxiliary = scenes.inputs(frames)
    vision, backbone, head = fit_vision(job)
    fusion, recipe, logits = join(
        job, len(scenes.settings.words), [vision.embed(frames), *auxiliary], head
    )
    chosen = {
        "trust": round(float(fusion.trust), 2),
        "estimator": scenes.settings.pose,
        "detector": _name(job.settings.detector) if scenes.settings.objects else None,
    }
    return Trained(
        KiD3(vision, scenes, fusion).eval(), backbone, recipe, {"default": logits}, chosen
    )


def fill_cache(frames: Sequence[Frame], backbone: str | None, settings: KiD3Settings) -> None:
    Scenes(settings, frames)
    if settings.vision and settings.encoder == "frozen":
        open_encoder(backbone or BACKBONE, False, dense=True).features(frames)


def join(
    job: Job, words: int, inputs: Sequence[Tensor], head: nn.Linear | None = None
) -> tuple[Fusion, Recipe, np.ndarray]:
    """Train the GCN and the MLP, on inputs of the training and then the validation frames.

    The encoder knows its training frames by heart, so how far to trust it is chosen on the
    validation frames. Their logits are from before the refit that includes them. The paper's
    recipe does neither, and its "vision only" is the tuned classifier, which ends in `head`.
    """
    settings, count, (embedding, _, measures) = job.settings, len(job.split.train), inputs
    job.seed_torch()
    fusion = Fusion(settings, embedding.shape[1], words, measures[:count], len(job.classes))
    is_paper, is_joined = settings.recipe == "paper", settings.graph or settings.pose
    recipe = recipe_for(settings, RECIPE)
    if is_paper and head and not is_joined:
        fusion.eval().mlp = head
    else:
        recipe = fit_cached("Joining", fusion, inputs, job, recipe)

    held_out = {}
    for trust in _TRUSTS if settings.vision and is_joined and not is_paper else [1.0]:
        fusion.trust.fill_(trust)
        held_out[trust] = fusion(*(one[count:] for one in inputs)).detach()
    labels = class_numbers(job.split.validation, job.classes)
    best = min(held_out, key=lambda trust: score(held_out[trust], labels, recipe).loss)
    fusion.trust.fill_(best)
    refit_cached("Rejoining", fusion, inputs, job, recipe)
    return fusion, recipe, held_out[best].numpy()


def _name(detector: str) -> str:
    """A model folder holds no path."""
    return Path(detector).resolve().name if Path(detector).is_dir() else detector
