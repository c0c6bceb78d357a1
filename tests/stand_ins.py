"""Tiny stand-ins for the files that the manual names, and settings that make its examples quick."""

import shutil
from dataclasses import replace

import cv2
import footage
import numpy as np
import syndd
from generators import tiny_generator
from PIL import Image

import cabwatch
from cabwatch.engine import cached, finetuning
from cabwatch.methods.pqdaf.settings import PRESETS
from cabwatch.perception import parts
from cabwatch.studies import runner

DRIVERS = ("anna", "ben", "p002", "p026", "p100", "p101")
SCRIPT = (("safe", 4), ("phone_right", 5), ("safe", 3), ("phone_left", 4))
_SIZE = (96, 128)
_ALIASES = {
    "DATA": ("frames", "statefarm"),
    "runs/edge": ("runs/fast", "runs/cab", "MODEL"),
    "photo.jpg": ("frame.jpg", "more/photo.jpg"),
    "drive.mp4": ("your-drive.mp4", "card/monday.mp4", "media/card/0001_I.mp4"),
    "SynDD": ("A2",),
}


def picture(what, random):
    """A behaviour's colour, under random shading so that no two frames are near-duplicates."""
    shading = cv2.resize(random.uniform(0, 70, (12, 16)), _SIZE[::-1])
    return (shading[..., None] + footage.COLOURS.get(what, (90, 90, 90))).astype(np.uint8)


def film(path, script=SCRIPT, seed=1):
    random, seconds = np.random.default_rng(seed), sum(length for _, length in script)
    times = np.arange(0, seconds, 0.2).tolist()
    return footage.write(path, ((t, picture(footage.showing(script, t), random)) for t in times), 5)


def make(root, behaviours):
    """Call it with tiny backbones. The model also has a class for each of the `behaviours`."""
    random = np.random.default_rng(0)

    def save(what, name):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(what, random)).save(root / name)

    for driver in DRIVERS:
        for what in footage.COLOURS:
            for number in range(2):
                save(what, f"DATA/{driver}/{what}/{number}.jpg")
    gazes = ["fileName,subject,label"]
    for number in range(24):
        save(list(footage.COLOURS)[number % 3], f"drivface/DrivImages/{number}.jpg")
        gazes.append(f"{number},{number // 6 + 1},{number % 3 + 1}")
    (root / "drivface/drivPoints.txt").write_text("\n".join(gazes))
    save("safe", "photo.jpg")
    film(root / "drive.mp4")
    film(root / "footage/van1/anna/0001.mp4", seed=2)
    film(root / "footage/van2/ben/0001.mp4", seed=3)
    (root / "checked.csv").write_text("video,start,end,label\ncard/monday.mp4,4,9,phone_right\n")
    (root / "clips.csv").write_text("file,phone\ncard/monday.mp4,yes\n")
    _syndd(root / "SynDD")
    shutil.copytree(root / "DATA", root / "all")
    for what in behaviours:
        for driver in ("anna", "ben"):
            save(what, f"all/{driver}/{what}/0.jpg")
    drivers = {"test_drivers": "p002,p026", "validation_drivers": "p100"}
    cabwatch.train(root / "all", root / "runs/edge", epochs=30, **drivers)
    shutil.rmtree(root / "all")
    for name, aliases in _ALIASES.items():
        for alias in aliases:
            (root / alias).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (root / name).is_dir() else shutil.copy)(root / name, root / alias)
    return root


def _syndd(root):
    """The manual trains on the right side window's view."""
    drivers = (11, 12, 24026)
    syndd.make(root, 2022, drivers)
    for driver in drivers:
        home = root / "A1" / f"user_id_{driver}"
        film(home / f"Right_side_window_user_id_{driver}_NoAudio_3.MP4", syndd.SCRIPT, driver)
        labels = home / f"user_id_{driver}.csv"
        dashboard = labels.read_text().splitlines(keepends=True)[1:-1]
        right = "".join(dashboard).replace("Dashboard", "Right_side_window")
        labels.write_text(labels.read_text() + right)


def shorten(patch, folder, detector):
    """One epoch, one fold, tiny pretrained parts, and one core, so that all is in this process."""
    patch.setattr("os.process_cpu_count", lambda: 1)
    for module in (cached, finetuning):
        patch.setattr(module, "with_epochs", lambda recipe, *_: replace(recipe, epochs=1))

    generator = tiny_generator(folder, patch)
    sampling = cabwatch.Sampling(denoising_steps=1)
    patch.setitem(
        PRESETS, "small", replace(PRESETS["small"], generator=generator, sampling=sampling)
    )
    detector_file = parts._detector_file
    patch.setattr(parts, "_detector_file", lambda _, size: detector_file(str(detector), size))

    few = {"seeds": 1, "folds": 1, "cross_validation": 3, "clusters": 1, "corrupted": 1, "draws": 1}
    start = runner.Runner.__init__

    def start_short(self, work, preset, *others):
        start(self, work, replace(preset, **few, size=64, rivals="none"), *others)

    patch.setattr(runner.Runner, "__init__", start_short)
