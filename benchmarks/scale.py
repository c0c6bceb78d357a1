"""Each command and its Python form, on small and on large inputs: seconds, and peak memory.

Two run at a time, on a core each. The inputs are kept in WORK.
"""

import argparse
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import inputs
from processes import measure_python

FRAMES, MINUTES, VIDEOS = (2200, 220_000), (1, 600), (10, 1000)
# The command, then the same from Python. M is the model, X the input and O a new folder.
JOBS = {
    "help": ("none", "--help", "cabwatch.Monitor"),
    "predict-one": ("frame", "predict M X", "cabwatch.load(M).predict(X)"),
    "inspect": ("frames", "inspect X", "cabwatch.inspect(X)"),
    "predict": ("frames", "predict M X --json", "for _ in cabwatch.predict(M, X): pass"),
    "evaluate": ("frames", "evaluate M X --out O", "cabwatch.evaluate(M, X, O)"),
    "bench": ("frames", "bench M X", "cabwatch.bench(M, X)"),
    "adapt": ("frames", "adapt M X --shots 3 --out O", "cabwatch.adapt(M, X, O, shots=3)"),
    "train": ("frames", "train X --no-teacher --out O", "cabwatch.train(X, O, teacher=False)"),
    "watch": ("video", "watch X --model M --out O", "cabwatch.record(X, M, O)"),
    "sample": ("video", "sample X --model M --out O", "cabwatch.sample(X, O, M)"),
    "distill": ("video", "distill M X --out O", "cabwatch.distill(M, X, O)"),
    "fleet": ("videos", "watch X --model M --out O", "cabwatch.record(X, M, O)"),
}
UNTIL = {"train": "Training: ", "distill": "Training: "}
"""These would take hours, so they are stopped after 15 s of training."""
SETUP = "import cabwatch, logging; logging.basicConfig(level=logging.INFO)"


def make(kind: str, large: bool, arguments: argparse.Namespace) -> Path | None:
    to, video = arguments.work / f"{kind}-{int(large)}", arguments.video
    frames, minutes, videos = (
        round(sizes[large] * (arguments.share if large else 1))
        for sizes in (FRAMES, MINUTES, VIDEOS)
    )
    if kind == "frames":
        return inputs.frames(arguments.data, frames, to)
    if kind == "videos":
        return inputs.videos(video, videos, 15, to)
    if kind == "video":
        return next(inputs.videos(video, 1, 60 * minutes, to).rglob("*.mp4"))
    return None if large else next(arguments.data.rglob("*.jpg"))


def run(name: str, size: str, form: str, source: Path, arguments: argparse.Namespace) -> None:
    out = arguments.work / "out" / f"{name}-{size}-{form}"
    places = {"M": str(arguments.model), "X": str(source), "O": str(out)}
    _, command, code = JOBS[name]
    words = ["-m", "cabwatch", *(places.get(word, word) for word in command.split())]
    if form == "Python":
        words = ["-c", f"{SETUP}\nM, X, O = {tuple(places.values())}\n{code}"]
    for again in ("", ", again")[: 1 + (name == "fleet")]:
        seconds, peak = measure_python(*words, until=UNTIL.get(name))
        print(f"{name}{again}, {size}, {form}: {seconds:.1f} s, {peak:.0f} MB", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "video", "model", "work"):
        options.add_argument(name, type=Path)
    options.add_argument("--only", default="", help="a regular expression, such as watch,.large")
    options.add_argument("--share", type=float, default=1, help="of the large inputs' size")
    arguments = options.parse_args()
    shutil.rmtree(arguments.work / "out", ignore_errors=True)
    cases = [
        (name, size, form, source)
        for size, form, name in product(("large", "small"), ("command", "Python"), JOBS)
        if re.search(arguments.only, f"{name}, {size}, {form}")
        and (source := make(JOBS[name][0], size == "large", arguments))
    ]
    cores = sorted(os.sched_getaffinity(0))[:2]
    with ThreadPoolExecutor(
        len(cores), initializer=lambda: os.sched_setaffinity(0, [cores.pop()])
    ) as pool:
        list(pool.map(lambda case: run(*case, arguments), cases))


if __name__ == "__main__":
    main()
