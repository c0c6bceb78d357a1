"""Any timm backbone, fine-tuned whole: the usual approach, for comparison."""

from torch import Tensor, nn

from cabwatch.engine.finetuning import fit
from cabwatch.engine.job import Job, Trained
from cabwatch.engine.network import (
    Network,
    Normalise,
    feature_maps,
    input_size,
    pretrained,
    summarise,
)
from cabwatch.errors import InputError
from cabwatch.inference.manifest import Manifest
from cabwatch.methods import recipes
from cabwatch.methods.settings import BaselineSettings

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
RECIPE = recipes.TUNED
# Networks without batch normalisation, such as transformers, lose their pretraining at that rate.
_GENTLE_RATE = 0.05


class Baseline(Network):
    def __init__(
        self, backbone: str, classes: int, settings: BaselineSettings, weights: bool = True
    ) -> None:
        super().__init__()
        self.backbone = pretrained(backbone, weights, num_classes=classes, drop_rate=0.3)
        self.normalise = Normalise(self.backbone)
        self.size = input_size(self.backbone, settings.size)
        robust = any(isinstance(module, nn.BatchNorm2d) for module in self.modules())
        rate_given = settings.learning_rate or settings.recipe == "paper"
        self.head_rate = 1.0 if robust or rate_given else _GENTLE_RATE
        self.trunk_rate = recipes.trunk_rate(settings) if robust else self.head_rate

    @property
    def head(self) -> nn.Linear:  # type: ignore[override]
        if not isinstance(head := self.backbone.get_classifier(), nn.Linear):
            raise InputError("This backbone's classifier is not linear, so it cannot be adapted.")
        return head

    def features(self, frames: Tensor) -> Tensor:
        maps = self.backbone.forward_features(self.normalise(frames))
        return self.backbone.forward_head(maps, pre_logits=True)

    def outputs(self, frames: Tensor) -> tuple[Tensor, ...]:
        features, middle, last = feature_maps(self.backbone, self.normalise(frames))
        return self.backbone.forward_head(features), *summarise(middle, last)

    def rate_scale(self, name: str) -> float:
        head, parameter = self.backbone.get_classifier(), self.get_parameter(name)
        is_new = any(parameter is own for own in head.parameters())
        return self.head_rate if is_new else self.trunk_rate


def train(job: Job) -> Trained:
    backbone = job.backbone or BACKBONE
    network = Baseline(backbone, len(job.classes), job.settings)
    return fit(network, backbone, job, recipes.recipe_for(job.settings, RECIPE))


def create_network(manifest: Manifest) -> Network:
    network = Baseline(
        manifest.settings["backbone"], len(manifest.classes), BaselineSettings(), weights=False
    )
    network.trunk_rate = network.head_rate  # Its head is trained already.
    network.size = manifest.graphs["default"].size
    return network
