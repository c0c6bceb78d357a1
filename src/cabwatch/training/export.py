"""From a trained network to an ONNX graph that is known to agree with it."""

import logging
import warnings
from collections.abc import Mapping, Sequence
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

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.network.outputs(*inputs)


def export(network: "Network", frames: np.ndarray, **clues: np.ndarray) -> bytes:
    graph = trace(_AllOutputs(network), {INPUT: frames} | clues, Outputs._fields)
    check(graph, network, frames, **clues)
    return graph


def trace(module: nn.Module, takes: Mapping[str, np.ndarray], gives: Sequence[str]) -> bytes:
    """A graph for any number of frames. `takes` has an example of two or more for each input."""
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    examples = tuple(torch.from_numpy(example[:2]) for example in takes.values())
    shapes, batch = torch.export.ShapesCollection(), torch.export.Dim(INPUT)
    for example in examples:
        shapes[example] = {0: batch}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            examples,
            input_names=list(takes),
            output_names=gives,
            dynamic_shapes=shapes.dynamic_shapes(module, examples),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    tidy(model)
    graph: bytes = model.SerializeToString()
    return graph


def check(graph: bytes, network: "Network", frames: np.ndarray, **clues: np.ndarray) -> None:
    with torch.no_grad():
        expected = network.eval().outputs(*map(torch.from_numpy, (frames, *clues.values())))
    actual = Graph(graph, torch.get_num_threads(), len(frames))(frames, **clues)
    for name, ours, theirs in zip(Outputs._fields, expected, actual, strict=True):
        check_close(name, ours.numpy(), theirs)


def check_close(name: str, trained: np.ndarray, exported: np.ndarray) -> None:
    if not np.allclose(exported, trained, atol=_TOLERANCE, rtol=_TOLERANCE):
        raise InputError(
            f"The exported graph's {name} differ from the trained network's, by up to "
            f"{np.abs(exported - trained).max():.3g}. Nothing was saved, and the "
            "checkpoint is kept. Try another --backbone."
        )
