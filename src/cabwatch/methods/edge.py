"""A MobileNet that looks once at a small frame."""

import torch
from torch import Tensor, nn

from cabwatch.training.job import Job, Recipe, Trained
from cabwatch.training.loop import fit
from cabwatch.training.network import Network, Normalise, pretrained

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
RECIPE = Recipe(epochs=30, learning_rate=1.5e-3)
SIZE = (120, 160)


class Edge(Network):
    def __init__(self, backbone: str, classes: int) -> None:
        super().__init__()
        self.size = SIZE
        trunk = pretrained(backbone, drop_path_rate=0.1)
        self.normalise = Normalise(trunk)
        self.early = nn.Sequential(trunk.conv_stem, trunk.bn1, *trunk.blocks[:4])
        self.late = trunk.blocks[4:]
        self.head = nn.Sequential(nn.Dropout(0.3), nn.LazyLinear(classes))
        self.eval()(torch.zeros(1, *SIZE, 3))

    def outputs(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        middle = self.early(self.normalise(frames))
        last = self.late(middle)
        return self.head(last.mean(dim=(2, 3))), middle.mean(dim=(2, 3)), last.mean(dim=1)


def train(job: Job) -> Trained:
    backbone = job.backbone or BACKBONE
    return fit(Edge(backbone, len(job.classes)), backbone, job, RECIPE)
