"""How long training `edge` or `accurate` will take, from a few timed steps on this machine."""

import math
import random
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from cabwatch import launch
from cabwatch.engine import calibration, devices
from cabwatch.engine.batches import Batches, read_batches
from cabwatch.engine.finetuning import FrameTask
from cabwatch.engine.job import Job, Recipe
from cabwatch.engine.loop import refit_recipe, validated_epochs, with_epochs
from cabwatch.engine.network import Network
from cabwatch.engine.soft_labels import soft_label_count
from cabwatch.media.images import prepare
from cabwatch.methods import accurate, edge
from cabwatch.progress import log

_FRAMES, _TIMED_SECONDS, _EXPORT_SECONDS = 8, 1.0, 10


def log_estimate(method: str, job: Job, trains_teacher: bool) -> None:
    """Other methods, and jobs of a few frames, show only each stage's own progress."""
    if method not in {"edge", "accurate"} or len(job.split.used) <= accurate.FEW_FRAMES:
        return
    seconds = a_label = 0.0
    if trains_teacher or method == "accurate":
        seconds, a_label = _accurate(job)
    if job.teacher:
        a_label = _time(partial(job.teacher.predict, job.split.train[0].path))
    if method == "edge":
        network = edge.Edge(job.backbone or edge.BACKBONE, len(job.classes))
        seconds += _fit(network, job, edge.recipe_for(job, a_label > 0))[0]
        seconds += a_label * soft_label_count(job) / launch.count()
    log.info(f"From start to end, this takes about {math.ceil(seconds / 60):,} min here.")


def _accurate(job: Job) -> tuple[float, float]:
    """The seconds to train it, and those that it then takes for a frame."""
    network = accurate.Accurate(job.backbone or accurate.BACKBONE, len(job.classes))
    seconds, a_frame = _fit(network, job, accurate.RECIPE)
    if accurate.votes(job):
        siglip, used = network.add_vote(), job.split.used
        a_pass = _time(partial(siglip, torch.zeros(_FRAMES, *network.size, 3).byte())) / _FRAMES
        began = time.perf_counter()
        siglip.features(random.sample(used, _FRAMES))  # Those in the cache take no time.
        seconds += (time.perf_counter() - began) * len(used) / _FRAMES
        seconds += a_pass * calibration.MOST_VIEWS
        a_frame += a_pass
    return seconds, a_frame


def _fit(network: Network, job: Job, recipe: Recipe) -> tuple[float, float]:
    train, validation = job.split.train, job.split.validation
    recipe = with_epochs(recipe, len(train), job.epochs)
    network.to(memory_format=torch.channels_last)
    seconds = recipe.epochs * len(train) * _step(network, job, recipe)
    if short := refit_recipe(recipe):
        seconds += short.epochs * len(job.split.used) * _step(network, job, short)

    some, passes = train[:_FRAMES], len(validated_epochs(recipe)) + len(network.sizes)
    a_batch = _time(partial(read_batches, network.eval(), some, network.size, None))
    seconds += passes * len(validation) * a_batch / _FRAMES
    pixels = torch.from_numpy(np.stack([prepare(frame.path, network.size) for frame in some]))
    with torch.no_grad():
        a_frame = _time(partial(network.outputs, pixels)) / _FRAMES
    saving = len(network.sizes) * (_EXPORT_SECONDS + calibration.MOST_VIEWS * a_frame)
    return seconds + saving, a_frame


def _step(network: Network, job: Job, recipe: Recipe) -> float:
    """The seconds for one example."""
    some = job.split.train[: recipe.batch_size]
    task = FrameTask(network, job, recipe, Batches(job.classes, network.size), some, (), ())
    task.sizes = [task.sizes[len(task.sizes) // 2]]
    batch, generator = np.arange(len(some)), np.random.default_rng(0)
    with devices.moved_to_device(network.train()):
        forward = devices.on_device(network, network.cpu_bf16)
        seconds = _time(lambda: task.loss(forward, task.draw(batch, generator)).backward())
    return seconds / len(some) / launch.count()


def _time(call: Callable[[], object]) -> float:
    """The mean of a few calls, after one that warms it up."""
    call()
    began, calls = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < _TIMED_SECONDS or not calls:
        call()
        calls += 1
    return spent / calls
