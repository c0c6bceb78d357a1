"""Writing a model folder."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from cabwatch.inference import manifest
from cabwatch.inference.lineage import LabelSource, Parent
from cabwatch.inference.manifest import RATE, GraphName, GraphSettings, SceneSettings, Training
from cabwatch.inference.ood import OodDetector


@dataclass(frozen=True)
class Exported:
    graph: bytes
    settings: GraphSettings
    ood: OodDetector


@dataclass(frozen=True)
class Provenance:
    """What a model is, and what it has seen."""

    method: str
    classes: tuple[str, ...]
    safe_class: str
    settings: dict[str, Any]
    training: Training
    fingerprints: np.ndarray
    quiet: tuple[str, ...] = ()
    rate: float = RATE
    independent: tuple[str, ...] = ()
    unreported: tuple[str, ...] = ()
    follows_driver: bool = False
    face_models: Mapping[str, bytes] = field(default_factory=dict)
    """For a model that reads the face."""
    siglip: bytes | None = None
    """For a student that asks SigLIP about what the landmarks suspect."""
    parent: Parent | None = None
    labels: LabelSource | None = None


def write_folder(
    folder: Path,
    graphs: Mapping[GraphName, Exported],
    provenance: Provenance,
    parameters: int,
    scene: SceneSettings | None = None,
    parts: Mapping[str, Path] | None = None,
) -> None:
    """Write a new `folder`, with all that prediction reads."""
    stated = dict(vars(provenance))
    statistics, face_models = (
        {"fingerprints": stated.pop("fingerprints")},
        stated.pop("face_models"),
    )
    for name, one in graphs.items():
        statistics |= {f"{name}.{part}": value for part, value in vars(one.ood).items()}
    files = {manifest.graph_file(name): one.graph for name, one in graphs.items()}
    files[manifest.STATISTICS] = safetensors.numpy.save(statistics)
    files |= {manifest.face_file(name): content for name, content in face_models.items()}
    if siglip := stated.pop("siglip"):
        files[manifest.SIGLIP] = siglip
    files |= {name: path.read_bytes() for name, path in (parts or {}).items()}
    folder.mkdir()
    for file, content in files.items():
        (folder / file).write_bytes(content)
    manifest.Manifest(
        **stated,
        parameters=parameters,
        graphs={name: one.settings for name, one in graphs.items()},
        scene=scene,
        reads_face=bool(face_models),
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    ).write(folder)
