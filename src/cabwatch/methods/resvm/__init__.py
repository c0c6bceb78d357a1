"""ReSVM: a frozen ResNet-50's globally pooled features, read by an RBF support vector machine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx
import onnx.compose
import torch
from torch import Tensor, nn

from cabwatch.data.dataset import Frame
from cabwatch.engine.batches import class_numbers
from cabwatch.engine.encoder import FEATURES, Encoder, open_encoder
from cabwatch.engine.export import check_close
from cabwatch.engine.job import Job, Trained
from cabwatch.engine.network import Network
from cabwatch.exporting.tracing import trace
from cabwatch.inference.graph import Graph
from cabwatch.inference.manifest import GraphName
from cabwatch.methods.resvm.classifiers import logits
from cabwatch.methods.resvm.fitting import Examples, choose, fit
from cabwatch.methods.settings import ReSvmSettings
from cabwatch.progress import log

BACKBONE = "resnet50.a1_in1k"
RECIPE = None
_MOST_LOST = 0.005


class ReSvm(Network):
    def __init__(self, encoder: Encoder, classifier: nn.Module) -> None:
        super().__init__()
        self.encoder, self.classifier, self.size = encoder, classifier, encoder.size

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        features, *others = self.encoder(frames)
        return self.classifier(features), *others

    def predict_logits(self, frames: Sequence[Frame]) -> np.ndarray:
        return logits(self.classifier, self.encoder.features(frames))

    def export(self, frames: np.ndarray, **_: np.ndarray) -> bytes:
        """The very graph that gave the training features, with the classifier joined on."""
        features = np.stack([self.encoder.encode(pixels) for pixels in frames])
        if not self.encoder.int8:
            check_close(FEATURES, self.encoder(torch.from_numpy(frames))[0].numpy(), features)
        head = onnx.load_from_string(trace(self.classifier, {FEATURES: features}, ["logits"]))
        head = onnx.compose.add_prefix(head, "classifier.", rename_outputs=False)
        trunk = onnx.load_from_string(self.encoder.graph)
        joint = [(FEATURES, f"classifier.{FEATURES}")]
        graph: bytes = onnx.compose.merge_models(trunk, head, joint).SerializeToString()
        run = Graph(graph, 1)
        answers = np.concatenate([run(pixels[None]).logits for pixels in frames])
        check_close("logits", logits(self.classifier, features), answers)
        return graph


def train(job: Job) -> Trained:
    if job.epochs:
        log.info("`resvm` is fitted in one go, so --epochs does nothing.")
    backbone, settings = job.backbone or BACKBONE, job.settings
    exact = _train(job, backbone, replace(settings, precision="fp32"))
    if settings.precision == "fp32":
        return exact
    rounded = _train(job, backbone, settings)
    labels = class_numbers(job.split.validation, job.classes).numpy()
    before, after = (
        np.mean(one.validation_logits["default"].argmax(axis=1) == labels)
        for one in (exact, rounded)
    )
    if before - after <= _MOST_LOST:
        return rounded
    log.warning(f"INT8 is refused: it validates at {after:.1%}, against {before:.1%}. Using fp32.")
    return exact


def fill_cache(frames: Sequence[Frame], backbone: str | None, settings: ReSvmSettings) -> None:
    open_encoder(backbone or BACKBONE, False).features(frames)


def _train(job: Job, backbone: str, settings: ReSvmSettings) -> Trained:
    """Choose on the validation frames, and then fit to those too."""
    encoder, split = open_encoder(backbone, settings.precision == "int8"), job.split
    train, validation = (
        Examples(encoder.features(frames), class_numbers(frames, job.classes).numpy())
        for frames in (split.train, split.validation)
    )
    settings = choose(settings, train, validation, job.seed)
    held_out: dict[GraphName, np.ndarray] = {}
    if job.calibrated or job.settings.precision == "int8":
        held_out["default"] = logits(fit(settings, train, job.seed), validation.features)
    both = Examples(*map(np.concatenate, zip(train, validation, strict=True)))
    network = ReSvm(encoder, fit(settings, both, job.seed)).eval()
    return Trained(network, backbone, settings, held_out)
