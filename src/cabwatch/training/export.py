"""From a trained network to an ONNX graph that is known to agree with it."""

import logging
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from cabwatch.errors import InputError
from cabwatch.runtime.graph import INPUT, Graph, Outputs
from cabwatch.training.rewriting import tidy

if TYPE_CHECKING:
    from cabwatch.training.network import Network

_TOLERANCE = 0.01


class _AllOutputs(nn.Module):
    def __init__(self, network: "Network") -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        return self.network.outputs(frames)


def export(network: "Network", frames: np.ndarray) -> bytes:
    graph = trace(_AllOutputs(network), frames, INPUT, Outputs._fields)
    check(graph, network, frames)
    return graph


def trace(module: nn.Module, example: np.ndarray, takes: str, gives: Sequence[str]) -> bytes:
    """A graph for any number of frames. `example` has two or more."""
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            (torch.from_numpy(example[:2]),),
            input_names=[takes],
            output_names=gives,
            dynamic_shapes=({0: torch.export.Dim(INPUT)},),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    tidy(model)
    graph: bytes = model.SerializeToString()
    return graph


def check(graph: bytes, network: "Network", frames: np.ndarray) -> None:
    with torch.no_grad():
        expected = network.eval().outputs(torch.from_numpy(frames))
    actual = Graph(graph, torch.get_num_threads(), len(frames))(frames)
    for name, ours, theirs in zip(Outputs._fields, expected, actual, strict=True):
        check_close(name, ours.numpy(), theirs)


def check_close(name: str, trained: np.ndarray, exported: np.ndarray) -> None:
    if not np.allclose(exported, trained, atol=_TOLERANCE, rtol=_TOLERANCE):
        raise InputError(
            f"The exported graph's {name} differ from the trained network's, by up to "
            f"{np.abs(exported - trained).max():.3g}. Nothing was saved, and the "
            "checkpoint is kept. Try another --backbone."
        )
