"""Whether pose and objects add anything to `accurate`, on unseen drivers.

`accurate` is trained once for each fold, and is then KiD3's encoder in each variant.
"""

import argparse
from pathlib import Path

import cabwatch
from cabwatch.data.fingerprints import verify
from cabwatch.studies import kid3, scores
from cabwatch.studies.presets import PRESETS
from cabwatch.studies.protocols import UNSEEN, unseen_drivers
from cabwatch.studies.runner import Runner


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path, help="a folder for results, from which it resumes")
    options.add_argument("--threads", type=int, default=2)
    arguments = options.parse_args()
    data = verify(cabwatch.read_dataset(arguments.data))
    arguments.work.mkdir(parents=True, exist_ok=True)
    runner = Runner(arguments.work, PRESETS["quick"], arguments.threads)
    ablation = kid3.Ablation("kid3", cabwatch.KiD3Settings(encoder="accurate"))
    results = runner.run([("", ablation, {UNSEEN: unseen_drivers(data, 1, 4)})], data.classes)
    results = kid3.by_variant(results)
    tallies = scores.tallies_of(data.classes, results)
    for (name, _), tally in tallies.items():
        folds = [scores.Tally.of(data.classes, [one]).value() for one in results[name, UNSEEN]]
        lead = scores.points(tally.lead(tallies[kid3.VISION, UNSEEN]))
        print(f"{name:32}{tally.value():7.1%}  {lead}  by fold", *(f"{one:.1%}" for one in folds))


if __name__ == "__main__":
    main()
