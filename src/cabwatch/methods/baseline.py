"""Any timm backbone, fine-tuned whole: the usual approach, for comparison."""

from torch import Tensor, nn

from cabwatch.errors import InputError
from cabwatch.runtime.manifest import Manifest
from cabwatch.training.job import Job, Recipe, Trained
from cabwatch.training.loop import fit
from cabwatch.training.network import Network, Normalise, pretrained, scene_grid

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
RECIPE = Recipe(epochs=15, learning_rate=1.5e-3)
# Networks without batch normalisation, such as transformers, lose their pretraining at that rate.
_GENTLE_RATE = 0.05


class Baseline(Network):
    def __init__(self, backbone: str, classes: int, weights: bool = True) -> None:
        super().__init__()
        self.backbone = pretrained(backbone, weights, num_classes=classes, drop_rate=0.3)
        self.normalise = Normalise(self.backbone)
        self.size = tuple(self.backbone.pretrained_cfg["input_size"][1:])
        self._robust = any(isinstance(module, nn.BatchNorm2d) for module in self.modules())

    @property
    def head(self) -> nn.Linear:  # type: ignore[override]
        if not isinstance(head := self.backbone.get_classifier(), nn.Linear):
            raise InputError("This backbone's classifier is not linear, so it cannot be adapted.")
        return head

    def features(self, frames: Tensor) -> Tensor:
        maps = self.backbone.forward_features(self.normalise(frames))
        return self.backbone.forward_head(maps, pre_logits=True)

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        images = self.normalise(frames)
        if hasattr(self.backbone, "forward_intermediates"):
            features, (middle, last) = self.backbone.forward_intermediates(images, indices=[-3, -1])
        else:  # Older convolutional families, such as VGG.
            features = middle = last = self.backbone.forward_features(images)
        strength = last.amax(dim=(2, 3)).norm(dim=1)
        return self.backbone.forward_head(features), scene_grid(middle), strength, last.norm(dim=1)

    def rate_scale(self, name: str) -> float:
        return 1.0 if self._robust else _GENTLE_RATE


def train(job: Job) -> Trained:
    backbone = job.backbone or BACKBONE
    return fit(Baseline(backbone, len(job.classes)), backbone, job, RECIPE)


def blank(manifest: Manifest) -> Network:
    network = Baseline(manifest.settings["backbone"], len(manifest.classes), weights=False)
    network.size = manifest.graphs["default"].size
    return network
