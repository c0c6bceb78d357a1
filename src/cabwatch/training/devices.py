"""Where networks compute.

Data, losses and finished networks stay on the CPU. A network visits the device for a job, and each
call carries its tensors there and back, so that no other code needs to know of it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate.utils import convert_to_fp32, send_to_device
from torch import nn

from cabwatch import launch
from cabwatch.errors import InputError
from cabwatch.progress import log
from cabwatch.runtime.graph import check_device, runs_graphs
from cabwatch.training import processes

_current = torch.device("cpu")


def use(name: str, threads: int) -> None:
    """For all later work in this process. Each of a launcher's processes takes a GPU of its own."""
    global _current
    check_device(name)
    device = torch.device(f"cuda:{launch.local_rank()}" if name == "cuda" else name)
    if device.type == "cuda":
        if device.index >= (count := torch.cuda.device_count()):
            raise InputError(
                f"There is no {device}: torch finds {count} GPUs here. Check that `nvidia-smi` "
                "shows it and that torch was built for CUDA, or leave --device out."
            )
        if device != _current and not runs_graphs(name):
            log.info("Teachers and frozen parts run on the CPU: onnxruntime-gpu is not installed.")
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    torch.set_num_threads(threads)
    processes.join(device)
    _current = device


def current() -> torch.device:
    return _current


def is_gpu() -> bool:
    return _current.type != "cpu"


def for_graphs() -> str:
    """Frozen parts run in ONNX Runtime, which has the GPU only in a build of its own."""
    return str(_current) if runs_graphs(str(_current)) else "cpu"


@contextmanager
def placed(module: nn.Module) -> Iterator[None]:
    """On the device, and afterwards back where it was."""
    home = next(module.parameters()).device
    module.to(_current)
    try:
        yield
    finally:
        module.to(home)


def across(call: Callable[..., Any], quick: bool = False) -> Callable[..., Any]:
    """`call` on the device, in mixed precision. With `quick`, so on a CPU that has bfloat16 too."""
    if not (is_gpu() or quick):
        return call

    def run(*inputs: Any) -> Any:
        with quick_arithmetic():
            outputs = call(*send_to_device(inputs, _current, non_blocking=True))
        return convert_to_fp32(send_to_device(outputs, "cpu"))

    return run


def quick_arithmetic() -> torch.autocast:
    """bfloat16 where the device has it: over twice as fast, and with no loss scaling."""
    if is_gpu():
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(False))
    has = torch.cpu.get_capabilities()
    return torch.autocast("cpu", enabled=bool(has.get("avx512_bf16") or has.get("amx_bf16")))
