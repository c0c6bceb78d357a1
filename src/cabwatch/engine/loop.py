"""The one training loop."""

import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from cabwatch import launch
from cabwatch.engine import devices, distributed
from cabwatch.engine.job import Recipe
from cabwatch.engine.loader import Loader, Score, Task
from cabwatch.errors import InputError
from cabwatch.progress import log, progress
from cabwatch.storage import atomic_write

_CHECKPOINT_SECONDS = 30
_WARM_UP = 0.15
_REFIT_RATE = 0.3
_MAX_VALIDATIONS = 15


def train_loop(
    title: str, network: nn.Module, task: Task, recipe: Recipe, seed: int, checkpoints: Path
) -> None:
    """Leave the weights that validate best in the network. Called again, it resumes."""
    with devices.moved_to_device(network):
        _Phase(title, network, task, recipe, seed, checkpoints).run()
    network.eval()


def with_epochs(recipe: Recipe, examples: int, epochs: int | None) -> Recipe:
    """Those asked for, or else the recipe's own, or more where the examples are few."""
    enough = math.ceil(recipe.min_steps / math.ceil(examples / recipe.batch_size))
    return replace(recipe, epochs=epochs or max(recipe.epochs, enough))


def refit_recipe(recipe: Recipe) -> Recipe | None:
    """For the last phase, if there is one."""
    epochs, rate = round(recipe.refit * recipe.epochs), recipe.learning_rate * _REFIT_RATE
    return replace(recipe, epochs=epochs, learning_rate=rate) if epochs else None


def validated_epochs(recipe: Recipe) -> range:
    """While the rate is high an epoch's score is mostly luck, so only later ones compete."""
    after = recipe.epochs / 2 if recipe.cycle else 0
    return range(recipe.epochs, int(after), -(math.ceil(after / _MAX_VALIDATIONS) or 1))[::-1]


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
        task: Task,
        recipe: Recipe,
        seed: int,
        checkpoints: Path,
    ) -> None:
        self.title, self.network, self.task, self.recipe = title, network, task, recipe
        self.loader = Loader(task, recipe.batch_size, seed)
        self.checkpoint = checkpoints / f"{title.lower()}.pt"
        self.steps = recipe.epochs * self.loader.steps_an_epoch
        self.state = _State()
        self.optimizer = _adamw(network, recipe)
        self._resume()
        self.forward = devices.on_device(
            distributed.data_parallel(network), getattr(network, "cpu_bf16", False)
        )

    def run(self) -> None:
        state, saved = self.state, time.monotonic()
        with progress(self.title, self.steps, state.step) as advance:
            for seed, drawn in self.loader.between(
                state.step, state.step if state.stopped else self.steps
            ):
                self._learn(seed, drawn)
                advance(1)
                epoch, done = divmod(state.step, self.loader.steps_an_epoch)
                if not done:
                    self._validate(epoch)
                if state.stopped:
                    break
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    self._save()
                    saved = time.monotonic()
        self._save()
        if state.best_weights:
            self.network.load_state_dict(state.best_weights)

    def _learn(self, seed: int, drawn: Any) -> None:
        torch.default_generator.manual_seed(seed)
        if devices.is_gpu():
            torch.cuda.manual_seed(seed)
        rate = self.recipe.learning_rate
        if self.recipe.cycle:
            rate *= _cycle((self.state.step + 0.5) / self.steps)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["scale"]

        self.network.train()
        loss = self.task.loss(self.forward, drawn)
        if not loss.isfinite():
            raise InputError("Training diverged. Try another --seed or --backbone.")
        loss.backward()
        if self.recipe.clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.state.step += 1

    def _validate(self, epoch: int) -> None:
        state, epochs = self.state, self.recipe.epochs
        if epoch not in (validated := validated_epochs(self.recipe)):
            return
        self.network.eval()
        if (scored := distributed.on_main_process(self.task.validate)) is None:
            return
        loss, accuracy = scored
        log.info(f"Epoch {epoch} of {epochs}: validation accuracy {accuracy:.1%}, loss {loss:.3f}")
        if loss < state.best_loss:
            state.best_epoch, state.best_loss = epoch, loss
            state.best_weights = {
                k: v.to("cpu", copy=True) for k, v in self.network.state_dict().items()
            }
        elif epoch - state.best_epoch >= self.recipe.patience * validated.step:
            log.info(f"Stopping early: nothing has bettered epoch {state.best_epoch}.")
            state.stopped = True

    def _save(self) -> None:
        if launch.rank():
            return
        parts = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        with atomic_write(self.checkpoint) as draft:
            torch.save(parts | {"state": vars(self.state)}, draft)

    def _resume(self) -> None:
        if not self.checkpoint.exists():
            return
        try:
            saved = torch.load(self.checkpoint, "cpu", weights_only=True)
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
