"""The one training loop."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn.functional import cross_entropy

from cabwatch.data.dataset import Frame
from cabwatch.errors import InputError
from cabwatch.media.resizing import Size
from cabwatch.progress import log, progress
from cabwatch.storage import whole
from cabwatch.training.batches import Batches, Lesson, read_batches
from cabwatch.training.job import Job, Recipe, Trained
from cabwatch.training.network import Network
from cabwatch.training.teaching import lessons

_CHECKPOINT_SECONDS = 30
_WARM_UP = 0.15
_REFIT_RATE = 0.3
_MAX_VALIDATIONS = 15


def fit(network: Network, backbone: str, job: Job, recipe: Recipe) -> Trained:
    """Train, keep the epoch that validates best, then refit briefly with the validation frames.

    Drivers are what a model is short of, so those held out for validation are too valuable to
    leave unused once they have chosen the epoch and given the logits for calibration.
    """
    train, validation = job.split.train, job.split.validation
    enough = math.ceil(recipe.min_steps / math.ceil(len(train) / recipe.batch_size))
    recipe = replace(recipe, epochs=job.epochs or max(recipe.epochs, enough))
    batches = Batches(job.classes, network.size)
    network.to(memory_format=torch.channels_last)
    taught = lessons(job.teacher, job, batches) if job.teacher and recipe.lessons else []

    main = _Phase("Training", network, job, recipe, batches, train, validation, taught)
    main.run()
    logits = {name: main.logits(size).numpy() for name, size in network.sizes.items()}
    if epochs := round(recipe.refit * recipe.epochs):
        short = replace(recipe, epochs=epochs, learning_rate=recipe.learning_rate * _REFIT_RATE)
        _Phase("Refitting", network, job, short, batches, (*train, *validation), (), taught).run()
    return Trained(network.eval(), backbone, recipe, logits)


@dataclass
class _State:
    """What a checkpoint holds beside the weights and the optimiser."""

    step: int = 0
    stopped: bool = False
    best_epoch: int = 0
    best_loss: float = math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)


class _Phase:
    """One learning-rate cycle.

    Each step's frames, augmentation and dropout follow from the seed and the step's number, so
    a resumed run ends with the same weights as one that was never stopped.
    """

    def __init__(
        self,
        title: str,
        network: Network,
        job: Job,
        recipe: Recipe,
        batches: Batches,
        frames: Sequence[Frame],
        validation: Sequence[Frame],
        taught: Sequence[Lesson],
    ) -> None:
        self.title, self.network, self.recipe, self.batches = title, network, recipe, batches
        self.frames, self.validation = frames, validation
        held_out = set(validation)
        self.lessons = [lesson for lesson in taught if lesson.first not in held_out]
        self.by_class = {name: [f for f in frames if f.label == name] for name in job.classes}
        extremes = (network.fast_size or network.size, network.size)
        self.sizes = [
            (rows, columns) for rows, columns in np.linspace(*extremes, 3, dtype=int).tolist()
        ]
        self.seed = [job.seed, len(frames)]
        self.checkpoint = job.checkpoints / f"{title.lower()}.pt"
        self.steps_an_epoch = math.ceil(len(frames) / recipe.batch_size)
        self.steps = recipe.epochs * self.steps_an_epoch
        self.state = _State()
        self.accelerator = Accelerator(cpu=True)
        self.prepared, self.optimizer = self.accelerator.prepare(network, _adamw(network, recipe))

    def run(self) -> None:
        """Leave the best weights in the network."""
        self._resume()
        state, saved = self.state, time.monotonic()
        with progress(self.title, self.steps, state.step) as advance:
            while state.step < self.steps and not state.stopped:
                epoch, done = divmod(state.step, self.steps_an_epoch)
                order = np.random.default_rng([*self.seed, 0, epoch]).permutation(len(self.frames))
                for batch in np.array_split(order, self.steps_an_epoch)[done:]:
                    self._learn([self.frames[index] for index in batch])
                    advance(1)
                    if state.step % self.steps_an_epoch == 0:
                        self._validate(epoch + 1)
                    if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                        self._save()
                        saved = time.monotonic()
        self._save()
        if state.best_weights:
            self.network.load_state_dict(state.best_weights)

    def logits(self, size: Size) -> Tensor:
        """For the validation frames."""
        return read_batches(self.network.eval(), self.validation, size, "Validating")

    def _learn(self, frames: Sequence[Frame]) -> None:
        random = np.random.default_rng([*self.seed, 1, self.state.step])
        torch.default_generator.manual_seed(int(random.integers(2**31)))
        rate = self.recipe.learning_rate
        if self.recipe.cycle:
            rate *= _cycle((self.state.step + 0.5) / self.steps)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["scale"]

        self.network.train()
        size = self.sizes[random.integers(len(self.sizes))]
        augment = self.recipe.augmentation
        count = int(self.recipe.lessons * len(frames)) if self.lessons else 0
        views, targets = self.batches.augmented(
            frames[count:], self.by_class, size, augment, random
        )
        if count:
            chosen = [self.lessons[n] for n in random.integers(len(self.lessons), size=count)]
            more, shares = self.batches.taught(chosen, size, augment, random)
            views, targets = torch.cat([views, more]), torch.cat([targets, shares])
        answer = self.prepared(views)
        loss = self.network.loss(answer, targets, frames[count:], self.recipe.label_smoothing)
        if not loss.isfinite():
            raise InputError("Training diverged. Try another --seed or --backbone.")
        self.accelerator.backward(loss)
        if self.recipe.clip:
            self.accelerator.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.state.step += 1

    def _validate(self, epoch: int) -> None:
        """While the rate is high an epoch's score is mostly luck, so only later ones compete."""
        state, epochs = self.state, self.recipe.epochs
        after = epochs / 2 if self.recipe.cycle else 0
        every = math.ceil(after / _MAX_VALIDATIONS) or 1
        if not self.validation or epoch <= after or (epochs - epoch) % every:
            return
        logits, labels = self.logits(self.network.size), self.batches.labels(self.validation)
        loss = cross_entropy(logits, labels, label_smoothing=self.recipe.label_smoothing).item()
        accuracy = (logits.argmax(dim=1) == labels).float().mean().item()
        log.info(f"Epoch {epoch} of {epochs}: validation accuracy {accuracy:.1%}, loss {loss:.3f}")
        if loss < state.best_loss:
            state.best_epoch, state.best_loss = epoch, loss
            state.best_weights = {k: v.clone() for k, v in self.network.state_dict().items()}
        elif epoch - state.best_epoch >= self.recipe.patience * every:
            log.info(f"Stopping early: nothing has bettered epoch {state.best_epoch}.")
            state.stopped = True

    def _save(self) -> None:
        parts = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        with whole(self.checkpoint) as draft:
            torch.save(parts | {"state": vars(self.state)}, draft)

    def _resume(self) -> None:
        if not self.checkpoint.exists():
            return
        try:
            saved = torch.load(self.checkpoint, weights_only=True)
        except Exception as error:  # A damaged archive can fail in any of several layers.
            raise InputError(f"{self.checkpoint} is damaged. Delete it, and run again.") from error
        self.network.load_state_dict(saved["network"])
        self.optimizer.load_state_dict(saved["optimizer"])
        self.state = _State(**saved["state"])
        log.info(f"{self.title}: resuming at step {self.state.step} of {self.steps}.")


def _cycle(done: float) -> float:
    """A linear rise, then a cosine fall to zero."""
    if done < _WARM_UP:
        return done / _WARM_UP
    return (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2


def _adamw(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], dict[str, Any]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            scale, decay = network.rate_scale(name), recipe.weight_decay * (parameter.ndim > 1)
            empty = {"params": [], "scale": scale, "weight_decay": decay}
            groups.setdefault((scale, decay), empty)["params"].append(parameter)
    return torch.optim.AdamW(list(groups.values()), recipe.learning_rate, fused=True)
