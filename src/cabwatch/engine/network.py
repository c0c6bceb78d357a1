"""What the loop and the exporter need of a network."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn

from cabwatch.data.dataset import Frame
from cabwatch.engine.batches import read_batches
from cabwatch.engine.export import export
from cabwatch.errors import InputError, needs_weights
from cabwatch.hub import revision
from cabwatch.inference.manifest import GraphName, SceneSettings
from cabwatch.media.resizing import Size
from cabwatch.storage import read_text

_SMALL_PARAMETERS = 6_000_000


class Network(nn.Module):
    """`forward` takes 8-bit RGB frames, (frames, height, width, 3), and gives logits."""

    size: Size
    fast_size: Size | None = None
    """A smaller frame that the same weights are also trained for, and exported at."""
    head: nn.Linear
    """Turns `features` into the logits."""
    cpu_bf16 = False
    """It also computes in bfloat16 on CPUs that support it."""
    crops = False
    """Its saliency is a map of the driver, to crop a wide view by."""
    follows_driver = False
    """It is a student that is shown crops around the driver's face."""
    scene: SceneSettings | None = None
    parts: Mapping[str, Path] = MappingProxyType({})
    """Files that read its scenes, by their names in the model folder."""
    frozen_parameters = 0
    """Those of a part that is a graph already, and not a torch module."""

    @property
    def parameter_count(self) -> int:
        return self.frozen_parameters + sum(parameter.numel() for parameter in self.parameters())

    @property
    def tunable(self) -> bool:
        """Whether more than its head can be trained."""
        return sum(parameter.requires_grad for parameter in self.parameters()) > 2

    @property
    def frame_budget(self) -> int:
        """How many frames it gets through in a few seconds."""
        return 240 if self.parameter_count < _SMALL_PARAMETERS else 30

    @property
    def sizes(self) -> dict[GraphName, Size]:
        fast: dict[GraphName, Size] = {"fast": self.fast_size} if self.fast_size else {}
        return {"default": self.size, **fast}

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        """The fields of `inference.graph.Outputs`, in their order."""
        raise NotImplementedError

    def features(self, frames: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, frames: Tensor) -> Tensor:
        return self.outputs(frames)[0]

    def loss(
        self, answer: Any, targets: Tensor, frames: Sequence[Frame], smoothing: float
    ) -> Tensor:
        """Of what `forward` gave in training. `targets` is each frame's share of each class."""
        return nn.functional.cross_entropy(answer, targets, label_smoothing=smoothing)

    def predict_logits(self, frames: Sequence[Frame]) -> np.ndarray:
        return read_batches(self.eval(), frames, self.size, "Predicting").numpy()

    def auxiliary(self, frames: Sequence[Frame]) -> dict[str, np.ndarray]:
        """What `outputs` takes after the frames."""
        return {}

    def export(self, frames: np.ndarray, **auxiliary: np.ndarray) -> bytes:
        """The graph, checked on `frames`: at least two of (height, width, 3)."""
        return export(self, frames, **auxiliary)

    def rate_scale(self, name: str) -> float:
        """The named parameter's learning rate, as a multiple of the recipe's."""
        return 1.0


class Normalise(nn.Module):
    """From 8-bit frames to what a timm backbone was trained on: (frames, 3, height, width)."""

    mean: Tensor
    scale: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        config = backbone.pretrained_cfg
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]).view(3, 1, 1))
        self.register_buffer("scale", 1 / (255 * torch.tensor(config["std"]).view(3, 1, 1)))

    def forward(self, frames: Tensor) -> Tensor:
        return (frames.permute(0, 3, 1, 2).float() - self.mean) * self.scale


def view_embedding(features: Tensor) -> Tensor:
    """Average (frames, channels, rows, columns) over a 3 x 4 grid, and flatten it.

    Another cab has the same kinds of thing in it; it is their places that give it away.
    """
    rows, columns = features.shape[2:]
    stride = (max(1, rows // 3), max(1, columns // 4))
    window = (max(1, rows - 2 * stride[0]), max(1, columns - 3 * stride[1]))
    return nn.functional.avg_pool2d(features, window, stride).flatten(1)


def feature_maps(backbone: Any, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What a timm backbone's head reads, a middle feature map, and the last one."""
    if hasattr(backbone, "forward_intermediates"):
        features, (middle, last) = backbone.forward_intermediates(images, indices=[-3, -1])
        return features, middle, last
    features = backbone.forward_features(images)  # Older convolutional families, such as VGG.
    return features, features, features


def summarise(middle: Tensor, last: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The view embedding, the presence score and the saliency of any backbone's feature maps."""
    return view_embedding(middle), last.amax(dim=(2, 3)).norm(dim=1), last.norm(dim=1)


def input_size(backbone: Any, side: int | None = None) -> Size:
    """A square of that side, or else the size that the backbone was trained at."""
    _, *own = backbone.pretrained_cfg["input_size"]
    if side and own != [side, side] and backbone.pretrained_cfg.get("fixed_input_size"):
        raise InputError(f"This backbone takes only frames of {own[1]} x {own[0]}. Set no size.")
    return (side, side) if side else (own[0], own[1])


def pretrained(name: str, weights: bool = True, **options: Any) -> Any:
    """A timm model by its name, its hub id, or a folder with `config.json` and its weights."""
    source = f"local-dir:{name}" if Path(name).is_dir() else name.removeprefix("timm/")
    if pinned := revision(f"timm/{source}"):
        options["pretrained_cfg_overlay"] = {"hf_hub_id": f"timm/{source}@{pinned}"}
    with needs_weights(f"the backbone {name}"):
        return timm.create_model(source, pretrained=weights, **options)


def transformer(name: str, size: Size, weights: bool = True) -> Any:
    """A plain vision transformer, frozen and with no classifier."""
    vit = pretrained(name, weights, img_size=size, num_classes=0)
    if type(vit).__name__ != "VisionTransformer":
        raise InputError(f"`accurate` needs a plain vision transformer; {name} is not one.")
    return vit.requires_grad_(False)


def architecture(name: str) -> str:
    """The name from which timm builds the same network again, on any computer."""
    if Path(name).is_dir():
        return str(json.loads(read_text(Path(name) / "config.json"))["architecture"])
    return Path(name).name
