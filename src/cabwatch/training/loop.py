"""The one training loop."""

import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from cabwatch.errors import InputError
from cabwatch.progress import log, progress
from cabwatch.storage import whole
from cabwatch.training.job import Recipe

_CHECKPOINT_SECONDS = 30
_WARM_UP = 0.15
_REFIT_RATE = 0.3
_MAX_VALIDATIONS = 15


class Score(NamedTuple):
    loss: float
    accuracy: float


class Course(Protocol):
    """What there is to learn from: frames, or cached features or latents."""

    def __len__(self) -> int: ...

    def loss(self, network: nn.Module, batch: np.ndarray, random: np.random.Generator) -> Tensor:
        """`batch` is the numbers of some examples."""
        ...

    def validate(self) -> Score | None:
        """None keeps the last epoch."""
        ...


def learn(
    title: str, network: nn.Module, course: Course, recipe: Recipe, seed: int, checkpoints: Path
) -> None:
    """Leave the weights that validate best in the network. Called again, it resumes."""
    _Phase(title, network, course, recipe, seed, checkpoints).run()
    network.eval()


def with_epochs(recipe: Recipe, examples: int, epochs: int | None) -> Recipe:
    """Those asked for, or else the recipe's own, or more where the examples are few."""
    enough = math.ceil(recipe.min_steps / math.ceil(examples / recipe.batch_size))
    return replace(recipe, epochs=epochs or max(recipe.epochs, enough))


def refitting(recipe: Recipe) -> Recipe | None:
    """For the last phase, if there is one."""
    epochs, rate = round(recipe.refit * recipe.epochs), recipe.learning_rate * _REFIT_RATE
    return replace(recipe, epochs=epochs, learning_rate=rate) if epochs else None


def score(logits: Tensor, labels: Tensor, recipe: Recipe) -> Score:
    loss = nn.functional.cross_entropy(logits, labels, label_smoothing=recipe.label_smoothing)
    return Score(loss.item(), (logits.argmax(dim=1) == labels).float().mean().item())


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

    Each step's examples, augmentation and dropout follow from the seed and the step's number, so
    a resumed run ends with the same weights as one that was never stopped.
    """

    def __init__(
        self,
        title: str,
        network: nn.Module,
        course: Course,
        recipe: Recipe,
        seed: int,
        checkpoints: Path,
    ) -> None:
        self.title, self.network, self.course, self.recipe = title, network, course, recipe
        self.seed = [seed, len(course)]
        self.checkpoint = checkpoints / f"{title.lower()}.pt"
        self.steps_an_epoch = math.ceil(len(course) / recipe.batch_size)
        self.steps = recipe.epochs * self.steps_an_epoch
        self.state = _State()
        self.accelerator = Accelerator(cpu=True)
        self.prepared, self.optimizer = self.accelerator.prepare(network, _adamw(network, recipe))

    def run(self) -> None:
        self._resume()
        state, saved = self.state, time.monotonic()
        with progress(self.title, self.steps, state.step) as advance:
            while state.step < self.steps and not state.stopped:
                epoch, done = divmod(state.step, self.steps_an_epoch)
                order = np.random.default_rng([*self.seed, 0, epoch]).permutation(len(self.course))
                for batch in np.array_split(order, self.steps_an_epoch)[done:]:
                    self._learn(batch)
                    advance(1)
                    if state.step % self.steps_an_epoch == 0:
                        self._validate(epoch + 1)
                    if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                        self._save()
                        saved = time.monotonic()
        self._save()
        if state.best_weights:
            self.network.load_state_dict(state.best_weights)

    def _learn(self, batch: np.ndarray) -> None:
        random = np.random.default_rng([*self.seed, 1, self.state.step])
        torch.default_generator.manual_seed(int(random.integers(2**31)))
        rate = self.recipe.learning_rate
        if self.recipe.cycle:
            rate *= _cycle((self.state.step + 0.5) / self.steps)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["scale"]

        self.network.train()
        loss = self.course.loss(self.prepared, batch, random)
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
        if epoch <= after or (epochs - epoch) % every:
            return
        self.network.eval()
        if (scored := self.course.validate()) is None:
            return
        loss, accuracy = scored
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


def _adamw(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    rate_scale = getattr(network, "rate_scale", lambda _: 1.0)
    groups: dict[tuple[float, float], dict[str, Any]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            scale, decay = rate_scale(name), recipe.weight_decay * (parameter.ndim > 1)
            empty: dict[str, Any] = {"params": [], "scale": scale, "weight_decay": decay}
            groups.setdefault((scale, decay), empty)["params"].append(parameter)
    return torch.optim.AdamW(list(groups.values()), recipe.learning_rate, fused=True)
