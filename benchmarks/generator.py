"""What a trained generator makes from ten frames a class, and how long each kept frame takes.

The judge is a model trained on real frames alone. `--plain` is the sampler without our tuning: a
frame at a time in fp32, 20 guided steps, no cached conditions, and the whole canvas decoded.
"""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from folds import FOLDS

import cabwatch
from cabwatch.data import fingerprints, splits
from cabwatch.engine import devices
from cabwatch.media.images import prepare
from cabwatch.methods.pqdaf import conditions, rejection, settings
from cabwatch.methods.pqdaf.filtering import open_filter
from cabwatch.methods.pqdaf.folder import open_generator
from cabwatch.methods.pqdaf.requests import Requests
from cabwatch.perception.scene import Skeleton

ARMS_AND_HEAD = (
    "nose",
    *(f"{s}_{p}" for s in ("left", "right") for p in ("shoulder", "elbow", "wrist")),
)


def apart(one: Skeleton, other: Skeleton) -> float:
    """The mean distance, in hundredths of a 4:3 frame's height."""
    gaps = [np.subtract(one[name][:2], other[name][:2]) * [4 / 3, 1] for name in ARMS_AND_HEAD]
    return 100 * float(np.linalg.norm(gaps, axis=1).mean())


def untune(parts: conditions.Conditions, stack: contextlib.ExitStack) -> None:
    decode, width = parts.decode, parts.size[1]
    stack.enter_context(mock.patch.object(devices, "_CPU_BF16", ()))
    stack.enter_context(mock.patch.object(rejection, "_BATCH", 1))
    parts.encoded = lambda files: parts.encode(prepare(files[0], parts.size))
    parts.decode = lambda latent: decode(latent.repeat(1, 1, 2))[:, width:].copy()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path, help="the State Farm folder")
    options.add_argument("generator", type=Path, help="trained without fold 1's drivers")
    options.add_argument("judge", type=Path)
    options.add_argument("--set", action="append", default=[], dest="pairs")
    options.add_argument("--scorer", default="none")
    options.add_argument("--threshold", type=float)
    options.add_argument("--plain", action="store_true")
    options.add_argument("--ratio", type=float, default=1)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    torch.set_num_threads(1)
    data = fingerprints.verify(cabwatch.read_dataset(arguments.data))
    split = splits.split(data, FOLDS[1])
    generator = open_generator(arguments.generator, split, None, 0)
    judge, shots = cabwatch.load(arguments.judge, 1), splits.few_shot(split, 10, arguments.seed)
    keeping = open_filter(arguments.scorer, arguments.threshold, data.classes, 1)(shots)
    plain = ["denoising_steps=20", "guidance=2"] * arguments.plain
    how = settings.parse(None, [*plain, *arguments.pairs])[1]

    with contextlib.ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        requests = Requests(generator, shots.train, how, arguments.seed, work)
        if arguments.plain:
            untune(generator.conditions, stack)
        began = time.process_time()
        done = rejection.rejection_sample(requests, arguments.ratio, keeping)
        seconds = (time.process_time() - began) / len(done.kept)
        print(f"{how}\n  kept {len(done.kept)} of {len(done.tried)}, at {seconds:.2f} s each")
        right = {
            one.request.path: judge.predict(one.request.path).label == one.frame.label
            for one in done.tried
        }
        for name, made in (("all", done.tried), ("kept", done.kept)):
            found = generator.conditions.skeletons([one.request.path for one in made])
            gaps = [
                [
                    apart(one.request.skeleton, own)
                    for own in (result, requests.skeletons[one.request.source])
                ]
                for one, result in zip(made, found, strict=True)
                if result
            ]
            (result, source), medians = np.mean(gaps, axis=0), np.median(gaps, axis=0).round(1)
            named = np.mean([right[one.request.path] for one in made])
            print(
                f"  {name}: class named in {named:.0%}; pose found in {len(gaps) / len(made):.0%}, "
                f"{result:.1f} from the asked one, against the source's {source:.1f}; "
                f"medians {medians}"
            )


if __name__ == "__main__":
    main()
