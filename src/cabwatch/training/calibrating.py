"""Exporting a trained network, and learning how far to trust it: its temperature and its view."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from cabwatch.data.dataset import Frame, drivers_of
from cabwatch.evaluation.calibration import fit_temperature
from cabwatch.media.images import prepare
from cabwatch.media.resizing import Size
from cabwatch.progress import log, track
from cabwatch.runtime.familiarity import Familiarity, empty_below, unfamiliar_beyond
from cabwatch.runtime.graph import Graph, Outputs
from cabwatch.runtime.manifest import GraphName, GraphSettings
from cabwatch.runtime.model import Model
from cabwatch.training.augmentation import SAME_VIEW
from cabwatch.training.batches import class_numbers
from cabwatch.training.job import Job, Trained
from cabwatch.training.saving import Exported

_CHECKED_FRAMES = 8
_MOST_VIEWS = 600
_ENOUGH_TO_BLUNT = 50
# A held-out frame is nearer to the rest than a held-out driver would be.
_NO_DRIVERS_MARGIN = 1.2


def calibrate(
    trained: Trained, job: Job, known: Mapping[GraphName, Model] | None = None
) -> dict[GraphName, Exported]:
    """The graph for each size. The views that `known` models find familiar stay so."""
    network, random = trained.network, np.random.default_rng(job.seed)
    # With its repeats, so that a rare behaviour's pose is as familiar as a common one's.
    used = (*job.split.train, *job.split.validation)
    count = min(_MOST_VIEWS, max(len(used), network.cheap_views))
    sample = [used[index] for index in np.resize(random.permutation(len(used)), count)]
    labels = class_numbers(job.split.validation, job.classes).numpy()

    log.info("Exporting to ONNX, and checking the graph against the network.")
    graphs, clues = {}, network.clues(sample)
    for name, size in network.sizes.items():
        checked = np.stack([prepare(frame.path, size) for frame in sample[:_CHECKED_FRAMES]])
        graph = network.export(checked, **_rows(clues, 0, _CHECKED_FRAMES))
        seen = _survey(Graph(graph, torch.get_num_threads()), size, sample, clues, random)
        familiarity, beyond, below = _view(seen, sample, known[name] if known else None)
        logits = trained.validation_logits[name]
        accuracy = float((logits.argmax(axis=1) == labels).mean()) if len(labels) else None
        temperature = _temperature(logits, labels)
        settings = GraphSettings(*size, temperature, beyond, below, accuracy, network.crops)
        graphs[name] = Exported(graph, settings, familiarity)
    return graphs


def _temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """A few frames may sharpen the answers, but not blunt them until no alert can ever fire."""
    fitted = fit_temperature(logits, labels) if len(labels) else 1.0
    return min(fitted, fitted ** min(1, len(labels) / _ENOUGH_TO_BLUNT))


def _view(
    seen: Outputs, frames: Sequence[Frame], known: Model | None
) -> tuple[Familiarity, float, float]:
    below = empty_below(seen.strength)
    if known:
        limits = known.settings.unfamiliar_beyond, min(below, known.settings.empty_below)
        return known.familiarity.widened(seen.scene), *limits
    several = len(drivers_of(frames)) > 1
    beyond = unfamiliar_beyond(seen.scene, [f.driver if several else f.path for f in frames])
    return Familiarity.fit(seen.scene), beyond * (1 if several else _NO_DRIVERS_MARGIN), below


def _survey(
    graph: Graph,
    size: Size,
    frames: Sequence[Frame],
    clues: Mapping[str, np.ndarray],
    random: np.random.Generator,
) -> Outputs:
    """The graph's outputs for the frames, every other one varied."""
    outputs = []
    for index, frame in enumerate(track(frames, "Learning the view", len(frames))):
        pixels = prepare(frame.path, size)
        pixels = SAME_VIEW(pixels, size, random) if index % 2 else pixels
        outputs.append(graph(pixels[None], **_rows(clues, index, index + 1)))
    return Outputs(*map(np.concatenate, zip(*outputs, strict=True)))


def _rows(clues: Mapping[str, np.ndarray], start: int, end: int) -> dict[str, np.ndarray]:
    return {name: values[start:end] for name, values in clues.items()}
