"""Parameters, arithmetic and latency: the paper's Table 3. Random weights do for these."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from cabwatch.data.dataset import Frame
from cabwatch.engine.network import Network
from cabwatch.inference.graph import Graph
from cabwatch.methods.baseline import Baseline
from cabwatch.methods.cdira import BACKBONE
from cabwatch.methods.cdira.network import CDira
from cabwatch.methods.settings import BaselineSettings, CDiraSettings
from cabwatch.report.study import Row, Section
from cabwatch.studies.cdira.paper import CDIRA, NETWORKS
from cabwatch.studies.experiment import Arrays
from cabwatch.studies.runner import Runner
from cabwatch.studies.timing import time_interleaved

HARD = f"{CDIRA}, on a hard frame"
MILLIONS, GIGA, GRAPH, EAGER = "M parameters", "G multiply-adds", "ms, ONNX", "ms, eager torch"
_SIDE, _DOMAINS = 224, 30


def costs(runner: Runner, baselines: Sequence[str], classes: int) -> dict[str, dict[str, float]]:
    names, columns = [CDIRA, HARD, *baselines], (MILLIONS, GIGA, GRAPH, EAGER)
    found = runner.measure(_measure, names, classes)
    return {name: dict(zip(columns, found[name].tolist(), strict=True)) for name in names}


def section(measured: dict[str, dict[str, float]]) -> Section:
    rows: list[Row] = []
    for name in dict.fromkeys([*measured, *NETWORKS]):
        rows.append({"network": name, **measured.get(name, {})})
        if paper := NETWORKS.get(name):
            columns = ("paper's M", "paper's G", "paper's ms, H100")
            rows[-1] |= dict(zip(columns, paper[2:], strict=True))
    note = (
        f"One {_SIDE} x {_SIDE} frame on one thread, with random weights, and {_DOMAINS} domains. "
        "C-DIRA's first row is an easy frame. The paper's MobileNetV3 count seems to "
        "include a 1,000-class head."
    )
    formats = dict.fromkeys(rows[0], ".3f") | dict.fromkeys((GRAPH, EAGER), ".2f")
    return Section("costs", "Size and speed", note, rows, formats)


@torch.no_grad()
def _measure(names: Sequence[str], classes: int) -> Arrays:
    frames = np.random.default_rng(0).integers(256, size=(2, _SIDE, _SIDE, 3), dtype=np.uint8)
    runs: dict[str, Callable[[], object]] = {}
    counts = {}
    for name in names:
        network = _network(name, classes).eval()
        runs[name] = partial(Graph(network.export(frames), 1), frames[:1])
        runs[f"{name} eager"] = eager = partial(network, torch.from_numpy(frames[:1]))
        with FlopCounterMode(display=False) as counter:
            eager()
        parameters = sum(parameter.numel() for parameter in network.parameters())
        counts[name] = (parameters / 1e6, counter.get_total_flops() / 2e9)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    times = time_interleaved(runs)
    torch.set_num_threads(threads)
    return {name: np.array([*counts[name], times[name], times[f"{name} eager"]]) for name in names}


def _network(name: str, classes: int) -> Network:
    if name in {CDIRA, HARD}:
        settings = CDiraSettings(size=_SIDE, threshold=1.0 if name == HARD else 1e-6)
        return CDira(BACKBONE, classes, {Frame(Path(), ""): _DOMAINS - 1}, settings, weights=False)
    backbone = str(NETWORKS[name].backbone)
    return Baseline(backbone, classes, BaselineSettings(size=_SIDE), weights=False)
