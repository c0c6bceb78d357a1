"""The trials of PQ-DAF's study, and how many draws of shots each gets."""

from typing import NamedTuple

from cabwatch.inference.manifest import ZERO_SHOT
from cabwatch.methods.pqdaf.settings import NO_FILTER, SHOTS, AugmentSettings
from cabwatch.studies.experiment import Experiment
from cabwatch.studies.pqdaf import paper, rivals
from cabwatch.studies.presets import Preset

RESNET, ACCURATE = "ResNet-50", "accurate"


class Trial(NamedTuple):
    model: str = RESNET
    shots: int = 10
    ratio: float = 0.0
    """That which is asked for."""
    scorer: str | None = None
    """Another than the study's own."""
    augmentation: str | None = None

    @property
    def key(self) -> str:
        return repr(self._replace(ratio=float(self.ratio)))

    @property
    def published(self) -> tuple[float | None, float | None]:
        """The paper's accuracy and F1."""
        if self.augmentation or self.scorer or self.model == ACCURATE:
            return paper.AUGMENTATIONS.get(str(self.augmentation)), None
        if not self.ratio:
            return paper.REAL[self.model][paper.SHOTS.index(self.shots)]
        if (self.model, self.ratio) == (RESNET, 1):
            return paper.GENERATED[paper.SHOTS.index(self.shots)]
        return paper.BACKBONES[self.model][1][1 + paper.RATIOS.index(self.ratio)], None

    def experiment(self, preset: Preset) -> Experiment:
        if self.model == ACCURATE:
            return Experiment("accurate")
        backbone = paper.BACKBONES[self.model][0]
        return rivals.FewShot(
            "baseline", None, backbone, size=preset.size, augmentation=self.augmentation
        )


REAL, GENERATED = Trial(), Trial(ratio=1)
CHEAP = [Trial(augmentation=augmentation) for augmentation in (*paper.AUGMENTATIONS, rivals.OURS)]


def plan(preset: Preset, settings: AugmentSettings) -> dict[Trial, int]:
    own = settings.scorer if settings.threshold is None else None
    filters = [Trial(ratio=1, scorer=one) for one in (NO_FILTER, ZERO_SHOT, SHOTS) if one != own]
    main = dict.fromkeys([REAL, *CHEAP, GENERATED, *filters], max(preset.draws, preset.seeds))
    others: list[Trial] = []
    if preset.rivals != "none":
        everything = preset.rivals == "all"
        others += [Trial(shots=30, ratio=1), *(Trial(ratio=ratio) for ratio in paper.RATIOS)]
        backbones = list(paper.BACKBONES)[: None if everything else 2]
        others += [Trial(name, n) for name in (*backbones, ACCURATE) for n in paper.SHOTS]
        ratios = paper.RATIOS if everything else (1.0,)
        others += [Trial(name, ratio=ratio) for name in backbones for ratio in ratios]
    return main | {trial: preset.seeds for trial in others if trial not in main}
