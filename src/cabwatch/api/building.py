"""Making the zero-shot model folder from SigLIP."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cabwatch import behaviours
from cabwatch.api.making import Workshop
from cabwatch.data import fingerprints
from cabwatch.errors import InputError, needs_extra
from cabwatch.media.resizing import resize
from cabwatch.methods import descriptions
from cabwatch.methods.descriptions import CHECKPOINT, Description
from cabwatch.progress import log
from cabwatch.runtime.familiarity import Familiarity
from cabwatch.runtime.manifest import ZERO_SHOT, GraphSettings, Training
from cabwatch.storage import read_text
from cabwatch.synthesis.drawn import draw_moment
from cabwatch.training.job import Origin

_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_RATE = 2.0
_OTHER_WAYS = (
    f"Download {', '.join(_FILES)} from huggingface.co/{CHECKPOINT} elsewhere, and give their "
    "folder as the model (--model FOLDER). A zero-shot folder from another computer's cache will "
    "do too, and needs no extra."
)


def build_zero_shot(
    folder: Path, checkpoint: Path | None, wanted: Mapping[str, Description], threads: int | None
) -> None:
    workshop = Workshop(folder, force=True, threads=threads)
    if checkpoint:
        _check_siglip(checkpoint)
    log.info(f"Building the zero-shot model from {checkpoint or CHECKPOINT}. This happens once.")
    with needs_extra("train"):
        import torch

        from cabwatch.methods import zero_shot
    from cabwatch.training.export import export
    from cabwatch.training.saving import Exported

    torch.set_num_threads(workshop.threads)
    network = zero_shot.describe(checkpoint or _download(), wanted)
    drawn = [draw_moment([(name, 1)], 0, driver=0) for name in ("safe", "drink")]
    graph = export(network, np.stack([resize(pixels, network.size) for pixels in drawn]))
    settings = GraphSettings(*network.size, 1.0, 1.0, descriptions.EMPTY_BELOW, None, network.crops)
    told = {"descriptions": {name: asdict(one) for name, one in wanted.items()}}
    origin = Origin(
        ZERO_SHOT,
        (behaviours.SAFE, *wanted),
        behaviours.SAFE,
        {"backbone": CHECKPOINT} | zero_shot.blueprint(network) | told,
        Training("driver", 0, (), (), ()),
        fingerprints.stack([]),
        tuple(name for name in descriptions.QUIET if wanted[name] == descriptions.BUILT_IN[name]),
        _RATE,
    )
    anywhere = Familiarity.of_every_view(len(network.person))
    workshop.save(network, {"default": Exported(graph, settings, anywhere)}, origin)
    log.info(f"It is kept in {folder}")


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return next(iter({Path(hf_hub_download(CHECKPOINT, name)).parent for name in _FILES}))
    except Exception as error:  # The hub client and its transport raise many kinds.
        raise InputError(
            f"The zero-shot model needs {CHECKPOINT} (815 MB), which cannot be downloaded: "
            f"{str(error).strip().splitlines()[0]}\n{_OTHER_WAYS}"
        ) from error


def _check_siglip(folder: Path) -> None:
    try:
        kind = json.loads(read_text(folder / "config.json")).get("model_type")
    except (json.JSONDecodeError, AttributeError):
        kind = None
    if kind != "siglip" or not all((folder / name).is_file() for name in _FILES):
        raise InputError(f"{folder} is neither a model folder nor SigLIP's. {_OTHER_WAYS}")
