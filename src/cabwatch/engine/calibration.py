"""Exporting a trained network, and learning how far to trust it: its temperature and its view."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from cabwatch.data.dataset import Frame, drivers_of
from cabwatch.engine.augmentation import SAME_VIEW
from cabwatch.engine.batches import class_numbers
from cabwatch.engine.job import Job, Trained
from cabwatch.inference.folder import Exported
from cabwatch.inference.graph import Graph, Outputs
from cabwatch.inference.manifest import GraphName, GraphSettings
from cabwatch.inference.ood import OodDetector, empty_below, unfamiliar_beyond
from cabwatch.media.images import prepare
from cabwatch.media.resizing import Size
from cabwatch.metrics.calibration import fit_temperature
from cabwatch.progress import log, track
from cabwatch.signals.model import Model

_CHECKED_FRAMES = 8
MOST_VIEWS = 600
_MIN_FRAMES_TO_SOFTEN = 50
# A held-out frame is nearer to the rest than a held-out driver would be.
_NO_DRIVERS_MARGIN = 1.2
# A crop is mostly driver, so the next one in the same cab is further off still.
_CROP_MARGIN = 1.33


def calibrate(
    trained: Trained, job: Job, known: Mapping[GraphName, Model] | None = None
) -> dict[GraphName, Exported]:
    """The graph for each size. The views that `known` models find familiar stay so."""
    network, random = trained.network, np.random.default_rng(job.seed)
    # With its repeats, so that a rare behaviour's pose is as familiar as a common one's.
    used = (*job.split.train, *job.split.validation)
    count = min(MOST_VIEWS, max(len(used), network.frame_budget))
    sample = [used[index] for index in np.resize(random.permutation(len(used)), count)]
    labels = class_numbers(job.split.validation, job.classes).numpy()

    log.info("Exporting to ONNX, and checking the graph against the network.")
    graphs, auxiliary = {}, network.auxiliary(sample)
    for name, size in network.sizes.items():
        checked = np.stack([prepare(frame.path, size) for frame in sample[:_CHECKED_FRAMES]])
        graph = network.export(checked, **_rows(auxiliary, 0, _CHECKED_FRAMES))
        logits, parent = trained.validation_logits[name], known[name] if known else None
        accuracy = float((logits.argmax(axis=1) == labels).mean()) if len(labels) else None
        if parent and parent.is_siglip:  # Every view is familiar, and its rules suit its own scale.
            settings = replace(parent.settings, validation_accuracy=accuracy)
            graphs[name] = Exported(graph, settings, parent.ood)
            continue
        outputs = _outputs_for(
            Graph(graph, torch.get_num_threads()), size, sample, auxiliary, random
        )
        ood, beyond, below = _view(outputs, sample, parent)
        beyond *= _CROP_MARGIN if network.follows_driver else 1
        # A student has learnt its teacher's probabilities, on which the alert rules were tried.
        is_student = network.follows_driver or bool(parent and parent.follows_driver)
        temperature = 1.0 if is_student else _temperature(logits, labels)
        settings = GraphSettings(*size, temperature, beyond, below, accuracy, network.crops)
        graphs[name] = Exported(graph, settings, ood)
    return graphs


def _temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """A few frames may sharpen the answers, but not blunt them until no alert can ever fire."""
    fitted = fit_temperature(logits, labels) if len(labels) else 1.0
    return min(fitted, fitted ** min(1, len(labels) / _MIN_FRAMES_TO_SOFTEN))


def _view(
    outputs: Outputs, frames: Sequence[Frame], known: Model | None
) -> tuple[OodDetector, float, float]:
    below = empty_below(outputs.presence)
    if known:
        limits = known.settings.unfamiliar_beyond, min(below, known.settings.empty_below)
        return known.ood.widened(outputs.view, limits[0]), *limits
    several = len(drivers_of(frames)) > 1
    beyond = unfamiliar_beyond(outputs.view, [f.driver if several else f.path for f in frames])
    return OodDetector.fit(outputs.view), beyond * (1 if several else _NO_DRIVERS_MARGIN), below


def _outputs_for(
    graph: Graph,
    size: Size,
    frames: Sequence[Frame],
    auxiliary: Mapping[str, np.ndarray],
    random: np.random.Generator,
) -> Outputs:
    """The graph's outputs for the frames, every other one varied."""
    outputs = []
    for index, frame in enumerate(track(frames, "Learning the view", len(frames))):
        pixels = prepare(frame.path, size)
        pixels = SAME_VIEW(pixels, size, random) if index % 2 else pixels
        outputs.append(graph(pixels[None], **_rows(auxiliary, index, index + 1)))
    return Outputs(*map(np.concatenate, zip(*outputs, strict=True)))


def _rows(auxiliary: Mapping[str, np.ndarray], start: int, end: int) -> dict[str, np.ndarray]:
    return {name: values[start:end] for name, values in auxiliary.items()}
