"""Each command and its Python form, on small and on large inputs: seconds, and peak memory.

A command and its Python form run side by side, on a core each. The inputs are kept in WORK.
"""

import argparse
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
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
    "fleet-again": ("videos", "watch X --model M --out O", "cabwatch.record(X, M, O)"),
}
UNTIL = {"train": "Training: ", "distill": "Training: "}
"""These would take hours, so they are stopped after 15 s of training."""
SETUP = "import cabwatch, logging; logging.basicConfig(level=logging.INFO)"


def make(kind: str, large: bool, arguments: argparse.Namespace) -> Path | None:
    to, video = arguments.work / f"{kind}-{int(large)}", arguments.video
    if kind == "frames":
        return inputs.frames(arguments.data, FRAMES[large], to)
    if kind == "videos":
        return inputs.videos(video, VIDEOS[large], 15, to)
    if kind == "video":
        return next(inputs.videos(video, 1, 60 * MINUTES[large], to).rglob("*.mp4"))
    return None if large else next(arguments.data.rglob("*.jpg"))


def run(name: str, source: Path, large: bool, python: int, arguments: argparse.Namespace) -> str:
    os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[-python]])
    out = arguments.work / "out" / f"{name.removesuffix('-again')}-{int(large)}-{python}"
    places = {"M": str(arguments.model), "X": str(source), "O": str(out)}
    _, command, code = JOBS[name]
    words = ["-m", "cabwatch", *(places.get(word, word) for word in command.split())]
    if python:
        words = ["-c", f"{SETUP}\nM, X, O = {tuple(places.values())}\n{code}"]
    return "{:.1f} s, {:.0f} MB".format(*measure_python(*words, until=UNTIL.get(name)))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "video", "model", "work"):
        options.add_argument(name, type=Path)
    options.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    options.add_argument(
        "--sizes", nargs="+", choices=["small", "large"], default=["small", "large"]
    )
    arguments = options.parse_args()
    shutil.rmtree(arguments.work / "out", ignore_errors=True)
    for name in arguments.only:
        for size in arguments.sizes:
            if source := make(JOBS[name][0], size == "large", arguments):
                with ThreadPoolExecutor(2) as pool:
                    both = [
                        pool.submit(run, name, source, size == "large", n, arguments)
                        for n in (0, 1)
                    ]
                print(
                    f"{name}, {size}: command {both[0].result()}; Python {both[1].result()}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
