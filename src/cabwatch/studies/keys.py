"""What a study's result rests on beside its frames and settings: code, weights and the machine."""

import ast
import importlib.metadata
import platform
from collections.abc import Collection, Iterable
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path

import onnxruntime
import torch
from huggingface_hub import hf_hub_download

from cabwatch.engine import devices
from cabwatch.engine.network import pretrained
from cabwatch.errors import InputError, needs_weights
from cabwatch.exporting.tracing import weights_digest
from cabwatch.methods import recipes as shared_recipes
from cabwatch.methods.registry import REGISTRY
from cabwatch.storage import digest

_PACKAGE = Path(__file__).parents[1]
_TRAINING = ("engine", "hub.py", "media/images.py", "media/resizing.py", "methods", "perception")


def code(parts: Iterable[str], without: Collection[str] = ()) -> str:
    """Changes with the release, and with the code of these files and folders of the package.

    Many settings are constants in the code, such as a frame's size or a layer's learning rate.
    """
    files = {f for part in parts for f in (_PACKAGE / part, *(_PACKAGE / part).rglob("*.py"))}
    kept = (
        file
        for file in sorted(files)
        if file.suffix == ".py" and not any(file.is_relative_to(_PACKAGE / one) for one in without)
    )
    return digest(importlib.metadata.version("cabwatch"), *map(_syntax, kept))


def methods(names: Collection[str]) -> str:
    """Changes with these methods' recipes and the code that trains them, and not with others'."""
    others = [name.replace("-", "_") for name in (*REGISTRY, "pqdaf") if name not in names]
    without = [f"methods/{name}{suffix}" for name in others for suffix in ("", ".py")]
    modules = [shared_recipes, *(REGISTRY[name].module for name in names)]
    return digest(code(_TRAINING, without), [*map(recipes, modules)])


def recipes(module: object) -> list[object]:
    """A module's recipes as they are now, since a program may have replaced one."""
    return [one for one in vars(module).values() if is_dataclass(one) and not isinstance(one, type)]


def backbone(name: str) -> str | None:
    """None if its weights cannot be had."""
    try:
        # Without a head, which timm would fill at random if the checkpoint had none.
        return weights_digest(pretrained(name, num_classes=0))
    except InputError:
        return None


def unet(name: str) -> str:
    """The revision of a Stable Diffusion model that the hub has now. A folder has none."""
    if Path(name).is_dir():
        return ""
    with needs_weights(name):
        return Path(hf_hub_download(name, "config.json", subfolder="unet")).parents[1].name


def machine() -> str:
    gpu = devices.is_gpu() and torch.cuda.get_device_name(devices.current())
    processor = sorted(torch.cpu.get_capabilities().items())
    host = platform.node(), platform.machine()
    return digest(host, processor, gpu, torch.__version__, onnxruntime.__version__)


@cache
def _syntax(file: Path) -> str:
    """Comments, docstrings and layout change no result."""
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [one for one in node.body if not _is_docstring(one)]
    return digest(ast.dump(tree))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
