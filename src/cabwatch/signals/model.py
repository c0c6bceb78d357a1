"""A model folder, opened for use."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from cabwatch.errors import InputError
from cabwatch.inference.graph import Graph, Outputs, check_device, thread_count
from cabwatch.inference.manifest import (
    DETECTOR,
    DWPOSE,
    MANIFEST,
    SIGLIP,
    STATISTICS,
    GraphName,
    Manifest,
    damaged,
    face_file,
    graph_file,
)
from cabwatch.inference.ood import OodDetector
from cabwatch.media.images import ImageLike, prepare, read_image
from cabwatch.media.resizing import Pixels, Size, resize
from cabwatch.media.view import Region
from cabwatch.perception import face
from cabwatch.perception.auxiliary import auxiliary_inputs
from cabwatch.perception.scene import Scene
from cabwatch.perception.scene_reader import SceneReader
from cabwatch.signals.crops import BODY, CHEST, cut
from cabwatch.signals.descriptions import OCCUPIED, SIDE_VIEW
from cabwatch.signals.driver import SEARCHED_SIZE, DriverTracker
from cabwatch.signals.person_map import DriverCropper
from cabwatch.signals.recognizer import Classifier, Prediction
from cabwatch.signals.sentences import excess
from cabwatch.signals.visibility import obstruction
from cabwatch.storage import digest

# A graph of fewer bytes gains from batches, and loses by waking threads for one frame.
_SMALL = 10_000_000
_BATCH, _GPU_BATCH = 4, 16
_CROP_ZOOM = 4
_FACE_PRESENCE = 1.0
_SALIENCY_SIZE, _SIGLIP_SIZE = (48, 64), (224, 224)


class DriverCrops(NamedTuple):
    driver: DriverTracker
    regions: list[Region]
    pixels: list[Pixels]


class Model(Classifier):
    """One model may be used from several threads at once."""

    folder: Path
    key: str
    threads: int

    def __init__(
        self, folder: Path, threads: int | None = None, fast: bool = False, device: str = "cpu"
    ) -> None:
        check_device(device)
        self.folder, self.fast, self.device = folder, fast, device
        self.threads = thread_count(threads)
        self.manifest = manifest = Manifest.read(folder)
        self.classes = manifest.classes
        self.safe_class = manifest.safe_class
        name: GraphName = "fast" if fast else "default"
        if name not in manifest.graphs:
            raise InputError(f"{folder} has no fast graph. Leave --fast out, or train `edge`.")
        self.settings = manifest.graphs[name]
        self.name, self.rate, self.crops = folder.resolve().name, manifest.rate, self.settings.crops
        self.quiet, self.independent = manifest.quiet, manifest.independent
        self.unreported, self.reads_face = manifest.unreported, manifest.reads_face
        self.follows_driver, self.is_siglip = manifest.follows_driver, manifest.is_siglip
        self.has_siglip = self.is_siglip or (SIGLIP in manifest.sha256 and not fast)
        self.driver_crops = (CHEST, BODY) if self.is_siglip else (BODY,)
        """What a model that follows the driver is shown. Its logits are their mean."""
        labels = (self.classes, self.safe_class, self.quiet, self.independent, self.unreported)
        self.key = digest(manifest.sha256, labels, manifest.scene, self.settings)
        zoom = _CROP_ZOOM if self.crops else 1
        self.size: Size = (self.settings.height * zoom, self.settings.width * zoom)
        self.reader = self._open_reader()
        if self.reader:
            self.size = self.reader.size
        if self.follows_driver:
            self.size = SEARCHED_SIZE
        if self.reads_face:
            self.face_models = {name: self.read(face_file(name)) for name in face.MODELS}

        statistics = safetensors.numpy.load(self.read(STATISTICS))
        self.fingerprints: np.ndarray = statistics["fingerprints"]
        """Of the frames that it was trained or validated on."""
        self.ood = OodDetector(*(statistics[f"{name}.{f.name}"] for f in fields(OodDetector)))

        graph = {one: self.read(graph_file(one)) for one in manifest.graphs}[name]
        self.is_small = len(graph) < _SMALL and not self.reader
        one_core = self.is_small or device != "cpu"
        self._batch = _BATCH if device == "cpu" else _GPU_BATCH
        self._to_batch = (
            graph if one_core and not (self.crops or self.reader or self.follows_driver) else None
        )
        self.graph = Graph(graph, 1 if one_core else self.threads, device=device)
        self.workers = self.threads if one_core else 1
        """How many frames to predict side by side, to use `threads` cores."""
        if self.graph.shapes != (list(self.settings.size), len(self.classes)):
            raise damaged(folder / MANIFEST, f"its size or classes do not fit {graph_file(name)}")

    def predict(self, frame: ImageLike) -> Prediction:
        """Classify a path, encoded bytes, a PIL image or an RGB array."""
        pixels = self.prepare(frame)
        if self.reader and isinstance(frame, str | os.PathLike):
            return self.classify(pixels, *self.reader.read_files([Path(frame)]))[0]
        return self._classify_cropped(pixels)[0]

    def prepare(self, frame: ImageLike) -> Pixels:
        """The pixels that `classify_batch` takes. A face is found only in a frame's own shape."""
        return (read_image if self.follows_driver else prepare)(frame, self.size)

    def auxiliary(self, pixels: Pixels, scene: Scene | None = None) -> dict[str, np.ndarray]:
        """What the graph takes beside the frame. The `scene` is read, unless it is given."""
        if not (self.reader and self.manifest.scene):
            return {}
        return auxiliary_inputs([scene or self.reader.read(pixels)], self.manifest.scene)

    def classify(self, pixels: Pixels, scene: Scene | None = None) -> tuple[Prediction, np.ndarray]:
        """One pass over the whole of a frame, and its saliency."""
        auxiliary = self.auxiliary(pixels, scene)
        pixels = resize(pixels, self.settings.size)
        outputs = self.graph(pixels[None], **auxiliary)
        return self.postprocess([pixels], outputs)[0], outputs.saliency[0]

    def classify_batch(self, frames: Sequence[Pixels]) -> list[tuple[Prediction, np.ndarray]]:
        """Classify frames that come from `prepare`, and give their saliency."""
        results: list[tuple[Prediction, np.ndarray]] = []
        while len(results) < len(frames):
            batch = frames[len(results) : len(results) + self._batch]
            if len(batch) == self._batch and self._batched:
                outputs = self._batched(np.stack(batch))
                results += zip(self.postprocess(batch, outputs), outputs.saliency, strict=True)
            else:
                results.append(self._classify_cropped(batch[0]))
        return results

    def postprocess(self, frames: Sequence[Pixels], outputs: Outputs) -> list[Prediction]:
        """The last step of `predict`: calibrate the graph's outputs, and judge each view."""
        temperature = self.settings.temperature
        odd_views = self.ood.distance(outputs.view) > self.settings.unfamiliar_beyond
        empty_seats = outputs.presence < self.settings.empty_below
        predictions = []
        # Plain Python: on ten numbers it is several times as fast as numpy.
        rows = zip(frames, outputs.logits.tolist(), odd_views, empty_seats, strict=True)
        for pixels, logits, is_odd, is_empty in rows:
            top = max(logits)
            odds = [math.exp((logit - top) / temperature) for logit in logits]
            total = sum(odds)
            probabilities = {
                name: odd / total for name, odd in zip(self.classes, odds, strict=True)
            }
            doubt = "unfamiliar" if is_odd else "no_driver" if is_empty else None
            predictions.append(Prediction.of(probabilities, obstruction(pixels) or doubt))
        return predictions

    def combine(
        self,
        pixels: Pixels,
        crops: Sequence[Outputs],
        driver: DriverTracker,
        is_empty: bool = False,
    ) -> Prediction:
        """One answer from the outputs for crops of the `driver`. A student is told `is_empty`."""
        mean = Outputs(*(np.mean(each, axis=0) for each in zip(*crops, strict=True)))
        if self.is_siglip and excess(SIDE_VIEW, mean.view[0]) < 0:
            mean.logits[:, np.isin(self.classes, self.unreported)] = -np.inf
        if not self.is_siglip:  # A student was never shown an empty seat.
            mean.presence[:] = -np.inf if is_empty else np.inf
        elif driver.face:  # A headrest can pass for a face, but has no landmarks.
            mean.presence[:] += np.inf if driver.landmarks else _FACE_PRESENCE
        (prediction,) = self.postprocess([pixels], mean)
        return replace(prediction, cannot_see="several_people") if driver.in_doubt else prediction

    @cached_property
    def siglip(self) -> Graph:
        """A student's second graph. It is opened on demand, since `predict` seldom needs it."""
        return Graph(self.read(SIGLIP), self.threads, device=self.device)

    def embed(self, pixels: Pixels, region: Region) -> np.ndarray:
        """For a model that `has_siglip`."""
        graph = self.graph if self.is_siglip else self.siglip
        size = self.settings.size if self.is_siglip else _SIGLIP_SIZE
        return np.asarray(graph(cut(pixels, region, size)[None]).view[0])

    def sees_driver(self, pixels: Pixels, region: Region) -> bool:
        """Whether SigLIP does, where no face was found."""
        return self.has_siglip and excess(OCCUPIED, self.embed(pixels, region)) > 0

    def crop_driver(self, pixels: Pixels, driver: DriverTracker | None = None) -> DriverCrops:
        """Without a `driver` who has been followed up to this frame, the frame stands alone."""
        if not driver:
            (driver := DriverTracker(self.faces)).update(pixels, 0)
        regions = [*dict.fromkeys(driver.region(pixels, crop) for crop in self.driver_crops)]
        return DriverCrops(driver, regions, [cut(pixels, r, self.settings.size) for r in regions])

    def _classify_driver(self, pixels: Pixels) -> tuple[Prediction, np.ndarray]:
        driver, regions, shown = self.crop_driver(pixels)
        crops = [self.graph(one[None]) for one in shown]
        saliency = np.zeros(_SALIENCY_SIZE, np.float32)
        for region, outputs in zip(regions, crops, strict=True):
            left, top, right, bottom = region.box(_SALIENCY_SIZE)
            saliency[top:bottom, left:right] += resize(
                outputs.saliency[0], (bottom - top, right - left)
            )
        is_empty = not (self.is_siglip or driver.face or self.sees_driver(pixels, regions[0]))
        return self.combine(pixels, crops, driver, is_empty), saliency

    def _classify_cropped(self, pixels: Pixels) -> tuple[Prediction, np.ndarray]:
        if self.follows_driver:
            return self._classify_driver(pixels)
        if not self.crops:
            return self.classify(pixels)
        cropper = DriverCropper(self.classify)
        return cropper(pixels), np.asarray(cropper.person)

    @cached_property
    def _batched(self) -> Graph | None:
        return Graph(self._to_batch, 1, self._batch, self.device) if self._to_batch else None

    def _open_reader(self) -> SceneReader | None:
        if not (settings := self.manifest.scene):
            return None
        names = [DETECTOR] * settings.objects + [*DWPOSE] * (settings.pose == "dwpose")
        for name in names:
            self.read(name)
        parts = {name: self.folder / name for name in names}
        return SceneReader.open(settings, parts, self.threads, self.device)

    def read(self, name: str) -> bytes:
        """One of its files, checked against the manifest."""
        path = self.folder / name
        try:
            content = path.read_bytes()
        except OSError as error:
            raise damaged(path, str(error.strerror)) from error
        if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(name):
            raise damaged(path, f"it does not match its checksum in {MANIFEST}")
        return content
