"""From a trained network to an ONNX graph that is known to agree with it."""

import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.errors import InputError
from cabwatch.runtime.graph import INPUT, Graph, Outputs
from cabwatch.training.network import Network
from cabwatch.training.rewriting import tidy

_TOLERANCE = 0.01


class _AllOutputs(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        return self.network.outputs(frames)


def export(network: Network, frames: np.ndarray) -> bytes:
    """The graph, checked on `frames`: at least two of (height, width, 3)."""
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            _AllOutputs(network).eval(),
            (torch.from_numpy(frames[:2]),),
            input_names=[INPUT],
            output_names=Outputs._fields,
            dynamic_shapes=({0: torch.export.Dim(INPUT)},),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    tidy(model)
    graph: bytes = model.SerializeToString()
    check(graph, network, frames)
    return graph


def check(graph: bytes, network: Network, frames: np.ndarray) -> None:
    with torch.no_grad():
        expected = network.eval().outputs(torch.from_numpy(frames))
    actual = Graph(graph, torch.get_num_threads(), len(frames))(frames)
    for name, ours, theirs in zip(Outputs._fields, expected, actual, strict=True):
        if not np.allclose(theirs, ours.numpy(), atol=_TOLERANCE, rtol=_TOLERANCE):
            raise InputError(
                f"The exported graph's {name} differ from the trained network's, by up to "
                f"{np.abs(theirs - ours.numpy()).max():.3g}. Nothing was saved, and the "
                "checkpoint is kept. Try another --backbone."
            )
