"""`cabwatch predict` on a folder of many frames, with one thread and with two."""

import argparse
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from processes import measure

import cabwatch


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("model", type=Path)
    options.add_argument("--frames", type=int, default=10_000)
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        frames = cycle(cabwatch.read_dataset(arguments.data).frames)
        for number, frame in enumerate(islice(frames, arguments.frames)):
            shutil.copyfile(frame.path, f"{folder}/{number}.jpg")
        print("--help: {:.2f} s, {:.0f} MB".format(*measure("--help")))
        one = measure("predict", arguments.model, f"{folder}/0.jpg")
        print("one frame: {:.2f} s, {:.0f} MB".format(*one))
        for threads in (1, 2):
            seconds, peak = measure(
                "predict", arguments.model, folder, "--json", "--threads", threads
            )
            print(f"command, {threads} threads: {arguments.frames / seconds:.0f}/s, {peak:.0f} MB")
        for threads in (1, 2):
            model, began = cabwatch.load(arguments.model, threads), time.perf_counter()
            rate = sum(1 for _ in cabwatch.predict(model, folder)) / (time.perf_counter() - began)
            print(f"Python, {threads} threads: {rate:.0f} a second")


if __name__ == "__main__":
    main()
