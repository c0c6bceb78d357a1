"""SigLIP 2's frozen image tower, as a part of a network that is trained with torch."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from cabwatch.cache import cached_features
from cabwatch.data.dataset import Frame
from cabwatch.inference.graph import INPUT, OUTPUTS, Graph
from cabwatch.inference.manifest import graph_file
from cabwatch.media.images import ImageLike, prepare
from cabwatch.perception.siglip import SIDE
from cabwatch.signals.model import Model
from cabwatch.signals.zero_shot import zero_shot_folder

EMBEDDING = "embedding"
_PREFIX = "siglip/"


def image_tower() -> tuple[bytes, int]:
    """The zero-shot model's graph, whose view is the embedding, and its number of parameters."""
    model = Model(zero_shot_folder(None, {}, None), 1)
    return model.read(graph_file("default")), model.manifest.parameters


class SiglipEncoder(nn.Module):
    """It runs on ONNX Runtime in INT8, one frame to a thread."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self._tower, self.parameter_count = image_tower()
        self._graph = Graph(self._tower, 1)
        self.width = len(self.embed(np.zeros((SIDE, SIDE, 3), np.uint8)))
        self.register_buffer("scale", torch.ones(()))

    def forward(self, frames: Tensor) -> Tensor:
        """Unit embeddings, (frames, width), of 8-bit frames of any size."""
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            embeddings = np.stack(list(pool.map(self.embed, frames.cpu().numpy())))
        return torch.from_numpy(embeddings).to(frames.device)

    def embed(self, image: ImageLike) -> np.ndarray:
        return np.asarray(self._graph(prepare(image, (SIDE, SIDE))[None]).view[0])

    def features(self, frames: Sequence[Frame]) -> Tensor:
        """As `forward`, from the cache where it has them."""

        def compute(file: Path) -> bytes:
            return self.embed(file).tobytes()

        files, threads = [frame.path for frame in frames], torch.get_num_threads()
        found = cached_features(self.key, files, compute, "Reading SigLIP's features", threads)
        return torch.from_numpy(np.stack([np.frombuffer(one, np.float32) for one in found]))

    @property
    def key(self) -> str:
        return hashlib.sha256(self._tower).hexdigest()[:24]

    def feed(self, graph: bytes) -> bytes:
        """The graph, with its input `EMBEDDING` computed from its frames by the tower."""
        model = onnx.load_from_string(graph)
        tower = onnx.compose.add_prefix(onnx.load_from_string(self._tower), _PREFIX)
        sides = numpy_helper.from_array(np.array([SIDE, SIDE]), f"{_PREFIX}sides")
        resizing = helper.make_node(
            "Resize", [INPUT, "", "", sides.name], [_PREFIX + INPUT], axes=[1, 2], mode="linear"
        )
        joining = helper.make_node("Identity", [_PREFIX + OUTPUTS[1]], [EMBEDDING])
        nodes = [resizing, *tower.graph.node, joining, *model.graph.node]
        model.graph.ClearField("node")
        model.graph.node.extend(nodes)
        model.graph.initializer.extend([sides, *tower.graph.initializer])
        model.opset_import.extend(one for one in tower.opset_import if one.domain)
        del model.graph.input[1]
        return bytes(model.SerializeToString())
