"""An `edge` student of a 10-shot `accurate`, from the training drivers' frames without labels.

With --safe-share, the pool keeps every safe still, in as many copies as it takes, and a random
few of the others. Copies are exact, so the teacher labels each still once.
"""

import shutil
from pathlib import Path

import numpy as np
from folds import FOLDS, parser

import cabwatch

SHOTS = 10


def mostly_safe(frames, share: float, size: int, folder: Path) -> Path:
    random = np.random.default_rng(0)
    safe, others = ([f for f in frames if (f.label == "safe") == kind] for kind in (True, False))
    stills = [safe[n % len(safe)] for n in range(round(share * size))]
    stills += [others[n] for n in random.permutation(len(others))[: size - len(stills)]]
    folder.mkdir(parents=True, exist_ok=True)
    for number, index in enumerate(random.permutation(size)):
        shutil.copyfile(stills[index].path, folder / f"{number}.jpg")
    return folder


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--safe-share", type=float)
    options.add_argument("--pool", type=int, default=3000, help="frames, with --safe-share")
    arguments = options.parse_args()
    frames, share = cabwatch.read_dataset(arguments.data).frames, arguments.safe_share
    for number in arguments.folds:
        home = arguments.models / f"fold{number}"
        teacher, student = home / "teacher", home / f"student-{share or 'even'}"
        if not teacher.exists():
            test = FOLDS[number]
            cabwatch.train(arguments.data, teacher, "accurate", shots=SHOTS, test_drivers=test)
        if not student.exists():
            own = [frame for frame in frames if frame.driver not in FOLDS[number]]
            pool = mostly_safe(own, share, arguments.pool, home / "pool") if share else None
            cabwatch.distill(teacher, pool or [frame.path for frame in own], student)
        for model in (teacher, student):
            result = cabwatch.evaluate(model, arguments.data, drivers=FOLDS[number], parent=False)
            print(
                f"fold {number}, {model.name}: {result.accuracy:.1%} of {result.frames} frames, "
                f"safe recall {result.by_class['safe'].recall:.1%}, {result.cannot_see} cannot_see",
                flush=True,
            )


if __name__ == "__main__":
    main()
