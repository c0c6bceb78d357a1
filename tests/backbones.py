"""Tiny timm backbones with random weights, and a quick export."""

import io
import warnings
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
import timm
import torch
from timm.models.efficientnet import _create_effnet, decode_arch_def
from timm.models.vgg import VGG, ConvMlp
from torch.overrides import TorchFunctionMode

from cabwatch.engine import encoder, export, siglip
from cabwatch.methods import resvm
from cabwatch.perception.siglip import image_graph

_create_model = timm.create_model
_STAGES = [["cn_r1_k3_s2_c8"], ["cn_r1_k3_s2_c8"], ["cn_r1_k3_s2_c16"], ["cn_r1_k3_s2_c32"]]


def create_tiny(name, pretrained=False, pretrained_cfg_overlay=None, **options):
    """In place of `timm.create_model`: a ViT or a VGG by its name, or else an EfficientNet."""
    if not timm.is_model(name):
        return _create_model(name, pretrained=pretrained, **options)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        if name.startswith("vit_"):
            sizes = {"depth": 5, "embed_dim": 16, "num_heads": 2, "patch_size": 14}
            return _create_model("test_vit", **sizes | {"img_size": 224} | options)
        if name.startswith("vgg"):
            vgg = VGG([8, "M"] * 5, mlp_ratio=1 / 512, **options)
            vgg.pre_logits = ConvMlp(8, 32, kernel_size=7)
            vgg.pretrained_cfg = timm.get_pretrained_cfg(name).to_dict()
            return vgg
        blocks = decode_arch_def(_STAGES)
        return _create_effnet(
            "test_efficientnet", block_args=blocks, stem_size=8, num_features=32, **options
        )


@cache
def tiny_tower():
    """In place of SigLIP 2's: no blocks, so only its patch embedding and its pooling head."""
    random, width = np.random.default_rng(0), 64
    layers = {
        "embeddings.patch_embedding.": (width, 3, 16, 16),
        "embeddings.position_embedding.": (196, width),
        "post_layernorm.": (width,),
        "head.layernorm.": (width,),
        "head.attention.in_proj_": (3 * width, width),
        **dict.fromkeys(
            ("head.attention.out_proj.", "head.mlp.fc1.", "head.mlp.fc2."), (width,) * 2
        ),
    }
    shapes = {f"{name}weight": shape for name, shape in layers.items()} | {"head.probe": width}
    shapes |= {f"{name}bias": shape[0] for name, shape in layers.items()}
    tensors = {
        f"vision_model.{name}": np.float32(random.normal(0, 0.1, shape))
        for name, shape in shapes.items()
    }
    head = np.zeros((2, width), np.float32)
    return image_graph(tensors, head, head[:, 0], head[0]), 0


class _Wrapped(torch.nn.Module):
    """The older exporter reads a module's `graph`, which makes an encoder export itself again."""

    def __init__(self, module):
        super().__init__()
        self.module = module

    def forward(self, *inputs):
        return self.module(*inputs)


class _PlainOperators(TorchFunctionMode):
    """The older exporter refuses pooling windows made from shapes, and mistakes `unflatten`'s."""

    def __torch_function__(self, function, _, arguments=(), named=None):
        if function.__name__ == "unflatten":
            tensor, axis, sizes = arguments
            return tensor.reshape(*tensor.shape[:axis], *sizes, *tensor.shape[axis + 1 :])
        if function.__name__ in {"avg_pool2d", "max_pool2d"}:
            arguments = [[*map(int, one)] if isinstance(one, tuple) else one for one in arguments]
        return function(*arguments, **named or {})


def trace_quickly(module, takes, gives):
    """As `exporting.tracing.trace`, but with torch's older exporter, in a tenth of the time."""
    examples = tuple(torch.from_numpy(example[:2]) for example in takes.values())
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), _PlainOperators():
        torch.onnx.export(
            _Wrapped(module).eval(),
            examples,
            graph := io.BytesIO(),
            input_names=list(takes),
            output_names=list(gives),
            dynamic_axes={name: {0: "frames"} for name in takes},
            opset_version=18,
            dynamo=False,
        )
    return graph.getvalue()


@contextmanager
def _patched(*changes):
    encoder.open_encoder.cache_clear()
    try:
        with pytest.MonkeyPatch.context() as patch:
            for change in changes:
                patch.setattr(*change)
            yield
    finally:
        encoder.open_encoder.cache_clear()


def tiny():
    return _patched((timm, "create_model", create_tiny), (siglip, "image_tower", tiny_tower))


def quick_export():
    return _patched(*((module, "trace", trace_quickly) for module in (encoder, export, resvm)))
