"""Where networks compute.

Data, losses and finished networks stay on the CPU. A network visits the device for a job, and each
call carries its tensors there and back, so that no other code needs to know of it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from accelerate.utils import convert_outputs_to_fp32, send_to_device
from torch import nn
from torch.overrides import TorchFunctionMode

from cabwatch import launch
from cabwatch.engine import distributed
from cabwatch.errors import InputError
from cabwatch.inference.graph import check_device, runs_graphs
from cabwatch.progress import log

_CPU_BF16 = ("avx512_bf16", "amx_bf16")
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
    distributed.join(device)
    _current = device


def current() -> torch.device:
    return _current


def is_gpu() -> bool:
    return _current.type != "cpu"


def for_graphs() -> str:
    """Frozen parts run in ONNX Runtime, which has the GPU only in a build of its own."""
    return str(_current) if runs_graphs(str(_current)) else "cpu"


@contextmanager
def moved_to_device(module: nn.Module) -> Iterator[None]:
    """On the device, and afterwards back where it was."""
    home = next(module.parameters()).device
    module.to(_current)
    try:
        yield
    finally:
        module.to(home)


def on_device(call: Callable[..., Any], cpu_bf16: bool = False) -> Callable[..., Any]:
    """`call`, with its inputs sent to the device and its outputs brought back in float32.

    A GPU computes in bfloat16. `cpu_bf16` also enables that on CPUs that support it.
    """
    if not (is_gpu() or cpu_bf16):
        return call
    flags = torch.cpu.get_capabilities()
    has = torch.cuda.is_bf16_supported(False) if is_gpu() else any(map(flags.get, _CPU_BF16))

    def run(*inputs: Any, **named: Any) -> Any:
        inputs, named = send_to_device((inputs, named), _current, non_blocking=True)
        mending = _StridedDepthwiseInFloat32() if has and not is_gpu() else nullcontext()
        with torch.autocast(_current.type, torch.bfloat16, has), mending:
            return send_to_device(call(*inputs, **named), "cpu")

    return convert_outputs_to_fp32(run)


class _StridedDepthwiseInFloat32(TorchFunctionMode):
    """On a CPU, such a convolution's gradient takes thirty times as long in bfloat16."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.conv2d and len(args) == 7 and args[0].requires_grad:
            maps, stride, groups = args[0], args[3], args[6]
            if groups > 1 and max(stride) > 1:
                with torch.autocast("cpu", enabled=False):
                    return func(maps.float(), *args[1:]).to(maps.dtype)
        return func(*args, **kwargs or {})
