"""Getting the pretrained parts that read a scene: downloaded and exported once, and then cached."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cabwatch.cache import folder_key
from cabwatch.errors import InputError, needs_extra
from cabwatch.inference.detector import DETR
from cabwatch.inference.manifest import DETECTOR, DWPOSE, SceneSettings
from cabwatch.media.resizing import Size
from cabwatch.perception.objects import Detector
from cabwatch.perception.scene_reader import SceneReader
from cabwatch.progress import log
from cabwatch.storage import atomic_write, cache_folder, digest

_HUB = "yzd-v/DWPose"
_CACHE_VERSION = 1
"""Raise this with any change to the export, so that cached graphs are not used."""


def open_reader(
    size: Size,
    threads: int,
    estimator: str | None = "mediapipe",
    detector: str | None = DETR,
    triplet_files: bool = False,
    device: str = "cpu",
) -> tuple[SceneReader, SceneSettings, dict[str, Path]]:
    """With it come its settings and its files, which are what a model folder keeps of it."""
    kind: Any = estimator and ("mediapipe" if estimator.casefold() == "mediapipe" else "dwpose")
    parts = _dwpose_files(str(estimator)) if kind == "dwpose" else {}
    settings = SceneSettings(*size, kind, False, triplet_files)
    reader = SceneReader.open(settings, parts, threads)  # A missing extra is named before the wait.
    if detector:
        parts[DETECTOR] = _detector_file(detector, size)
        reader = replace(reader, detector=Detector(parts[DETECTOR].read_bytes(), threads, device))
    return reader, replace(settings, objects=bool(detector)), parts


def _detector_file(name: str, size: Size) -> Path:
    """The graph of a transformers detector, given by its hub id or as a folder."""
    key = digest(_CACHE_VERSION, name, size, *folder_key(name))
    if not (path := cache_folder() / "detectors" / f"{key}.onnx").exists():
        with needs_extra("train"):
            from cabwatch.exporting.detector import export_detector
        log.info(f"Exporting the detector {name}. This is done once.")
        with atomic_write(path) as draft:
            draft.write_bytes(export_detector(name, size))
    return path


def _dwpose_files(name: str) -> dict[str, Path]:
    """`dwpose` is downloaded. Any other name is a folder with its files."""
    folder = Path(name)
    if name.casefold() == "dwpose" and not folder.is_dir():
        with needs_extra("train"):
            from huggingface_hub import hf_hub_download
        try:
            return {file: Path(hf_hub_download(_HUB, file)) for file in DWPOSE}
        except OSError as error:
            raise InputError(
                f"Cannot download DWPose. Get {' and '.join(DWPOSE)} from "
                f"huggingface.co/{_HUB} elsewhere, and give their folder as the estimator."
            ) from error
    if not all((folder / file).is_file() for file in DWPOSE):
        raise InputError(
            f"The estimator is mediapipe, dwpose, or a folder with {' and '.join(DWPOSE)}. "
            f"{name} is none of those."
        )
    return {file: folder / file for file in DWPOSE}
