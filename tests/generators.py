"""A small stand-in for PQ-DAF's generator."""

from functools import partial

import torch
from diffusers import AutoencoderKL, UNet2DConditionModel, UniPCMultistepScheduler
from scenes import Seated

import cabwatch
from cabwatch.engine.network import pretrained
from cabwatch.methods.pqdaf import conditions
from cabwatch.perception import pose


def tiny_generator(folder, monkeypatch):
    """Settings for a generator whose frozen parts have random weights."""
    monkeypatch.setattr(pose, "BlazePose", Seated)
    dino = partial(seeded, pretrained, weights=False, depth=1, embed_dim=12, num_classes=0)
    monkeypatch.setattr(conditions, "transformer", lambda name, size: dino(name, img_size=size))
    blocks = {
        f"{way}_block_types": [f"{kind}Block2D"] * 4
        for way, kind in (("down", "DownEncoder"), ("up", "UpDecoder"))
    }
    vae = seeded(AutoencoderKL, block_out_channels=[4] * 4, norm_num_groups=2, **blocks)
    vae.save_pretrained(folder / "vae")
    sizes = {"height": 32, "width": 32, "channels": (8, 16, 16), "steps": 2}
    return cabwatch.GeneratorSettings(vae=str(folder / "vae"), **sizes)


def seeded(build, *arguments, **options):
    torch.manual_seed(0)
    return build(*arguments, **options)


def save_stable_diffusion(folder):
    blocks = {
        "down_block_types": ["CrossAttnDownBlock2D"],
        "up_block_types": ["CrossAttnUpBlock2D"],
    }
    sizes = {"block_out_channels": [32], "layers_per_block": 1, "cross_attention_dim": 8}
    unet = UNet2DConditionModel(**sizes, **blocks)
    unet.save_pretrained(folder / "unet")
    UniPCMultistepScheduler().save_pretrained(folder / "scheduler")
    return unet


def save_vlm(folder, answer):
    """A tiny Qwen2.5-VL. Its logits are all equal, so it says its first word, which is `answer`."""
    import transformers as hf
    from tokenizers import Tokenizer, models, pre_tokenizers

    marks = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"]
    words = {word: number for number, word in enumerate([answer, "?", *marks])}
    splitter = Tokenizer(models.WordLevel(words, "?"))
    splitter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=splitter, extra_special_tokens=marks)
    template = "".join(marks[:3]) + "{{ messages[0].content[1].text }}"
    images, videos = hf.Qwen2VLImageProcessor(), hf.Qwen2VLVideoProcessor()
    hf.Qwen2_5_VLProcessor(images, tokenizer, videos, chat_template=template).save_pretrained(
        folder
    )
    shared = {"hidden_size": 16, "intermediate_size": 16}
    text = {"num_hidden_layers": 1, "num_attention_heads": 1, "num_key_value_heads": 1}
    text |= {"vocab_size": len(words), "bos_token_id": 1, "eos_token_id": 0}
    text["rope_parameters"] = {"rope_type": "default", "mrope_section": [2, 3, 3]}
    vision = {"depth": 1, "num_heads": 1, "out_hidden_size": 16, "fullatt_block_indexes": [0]}
    names = ("vision_start", "image", "vision_end", "video")
    ids = {f"{name}_token_id": words[mark] for name, mark in zip(names, marks, strict=True)}
    config = hf.Qwen2_5_VLConfig(text_config=shared | text, vision_config=shared | vision, **ids)
    model = hf.Qwen2_5_VLForConditionalGeneration(config)
    torch.nn.init.zeros_(model.lm_head.weight)
    model.save_pretrained(folder)
    return folder
