"""The whole guide on one real cab, with its data set's boxes standing in for the person who sorts.

Every other clip is sampled, sorted, and learnt from. Frames of the rest, one a second, are scored.
A frame with a phone's box is `phone`, and any other `safe`, so every other class is emptied.
"""

import argparse
import csv
import shutil
from collections import defaultdict
from pathlib import Path

import cabwatch
from cabwatch.data.footage import FrameExtractor, read_footage


def label_of(frame: Path, boxes) -> str:
    clip, _, seconds = frame.stem.rpartition("_")
    things = boxes[clip][min(boxes[clip], key=lambda t: abs(t - float(seconds[:-1])))]
    return "phone" if "phone" in things else "safe"


def sort(frames, folder: Path, boxes) -> Path:
    for frame in list(frames):
        (place := folder / label_of(frame, boxes)).mkdir(parents=True, exist_ok=True)
        shutil.move(frame, place / frame.name)
    return folder


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("cab", type=Path, help="a folder of clips, beside boxes.csv")
    options.add_argument("work", type=Path)
    cab, work = vars(options.parse_args()).values()
    boxes = defaultdict(lambda: defaultdict(set))
    with (cab.parent / "boxes.csv").open() as table:
        for row in csv.DictReader(table):
            boxes[Path(row["file"]).stem][float(row["t"])].add(row["thing"])
    clips, frames, test = sorted(cab.glob("*.mp4")), work / "frames", work / "test"
    if not test.exists():
        print("Guessed:", cabwatch.sample(clips[::2], frames))
        sort(frames.glob("*/*.jpg"), frames, boxes)
        taken = read_footage(clips[1::2], FrameExtractor(work / "taken"), 1, 1000).frames
        sort((frame.path for frame in taken), test, boxes)

    ways = {
        "adapt": lambda out: cabwatch.adapt("zero-shot", frames, out),
        "specialize": lambda out: cabwatch.specialize(clips[::2], out, frames),
        "train": lambda out: cabwatch.train(frames, out),
    }
    for name in ("zero-shot", *ways):
        if name in ways and not (work / name).exists():
            ways[name](work / name)
        model = work / name if name in ways else name
        result = cabwatch.evaluate(model, test, include_seen=True, parent=False)
        right = {
            label: f"{round(one.recall * one.frames)} of {one.frames}"
            for label, one in result.by_class.items()
            if one.frames
        }
        print(f"{name}: {result.accuracy:.1%} {right}, {result.cannot_see} cannot_see", flush=True)


if __name__ == "__main__":
    main()
