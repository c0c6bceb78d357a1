"""Writing a model folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

from cabwatch.data import fingerprints
from cabwatch.data.dataset import Frame, drivers_of
from cabwatch.evaluation.calibration import fit_temperature
from cabwatch.media.images import prepare
from cabwatch.media.resizing import Size
from cabwatch.progress import log, track
from cabwatch.runtime import manifest
from cabwatch.runtime.familiarity import Familiarity, empty_below, unfamiliar_beyond
from cabwatch.runtime.graph import Graph, Outputs
from cabwatch.training.augmentation import Augmentation
from cabwatch.training.export import export
from cabwatch.training.job import Job, Trained

_CHECKED_FRAMES = 16
_SCENE_FRAMES = 600
# What still counts as the same view: the camera has slipped a little, or the light has changed.
_SAME_VIEW = Augmentation(
    degrees=4, zoom=(0.95, 1.05), shift=0.06, stretch=0, shading=0.15, degrade=0.3, erase=0
)


def save(
    folder: Path, trained: Trained, job: Job, method: str, safe: str, settings: dict[str, Any]
) -> None:
    """Export, check and calibrate the network, and write it to a new `folder`."""
    network, split = trained.network, job.split
    used = (*split.train, *split.validation)
    random = np.random.default_rng(job.seed)
    sample = [used[index] for index in random.permutation(len(used))[:_SCENE_FRAMES]]
    by_driver = len(drivers_of(sample)) > 1
    owners = [frame.driver if by_driver else frame.path for frame in sample]
    labels = np.array([job.classes.index(frame.label) for frame in split.validation])

    log.info("Exporting to ONNX, and checking the graph against the network.")
    files, graphs, statistics = {}, {}, {"fingerprints": fingerprints.stack(used)}
    for name, size in network.sizes.items():
        checked = np.stack([prepare(frame.path, size) for frame in sample[:_CHECKED_FRAMES]])
        files[manifest.graph_file(name)] = graph = export(network, checked)
        seen = _survey(Graph(graph, torch.get_num_threads()), size, sample, random)
        statistics |= {f"{name}.{part}": v for part, v in vars(Familiarity.fit(seen.scene)).items()}
        logits = trained.validation_logits[name]
        graphs[name] = manifest.GraphSettings(
            *size,
            temperature=fit_temperature(logits, labels),
            unfamiliar_beyond=unfamiliar_beyond(seen.scene, owners),
            empty_below=empty_below(seen.strength),
            validation_accuracy=float((logits.argmax(axis=1) == labels).mean()),
        )
    files[manifest.STATISTICS] = safetensors.numpy.save(statistics)
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    folder.mkdir()
    for file, content in (files | {manifest.WEIGHTS: safetensors.torch.save(weights)}).items():
        (folder / file).write_bytes(content)

    manifest.Manifest(
        method=method,
        classes=job.classes,
        safe_class=safe,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        graphs=graphs,
        training=manifest.Training(
            split=split.kind,
            frames=len(used),
            drivers=drivers_of(split.train),
            validation_drivers=drivers_of(split.validation),
            test_drivers=drivers_of(split.test),
        ),
        settings=settings | {"backbone": Path(trained.backbone).name} | asdict(trained.recipe),
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    ).write(folder)


def _survey(
    graph: Graph, size: Size, frames: Sequence[Frame], random: np.random.Generator
) -> Outputs:
    """The graph's outputs for the frames, every other one varied."""
    outputs = []
    for index, frame in enumerate(track(frames, "Learning the view", len(frames))):
        pixels = prepare(frame.path, size)
        outputs.append(graph((_SAME_VIEW(pixels, size, random) if index % 2 else pixels)[None]))
    return Outputs(*map(np.concatenate, zip(*outputs, strict=True)))
