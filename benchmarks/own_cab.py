"""Students of the zero-shot model on real clips that they have not seen, beside their teacher.

Each cab's clips are dealt into two halves. A student is made from one half, with no labels, and
watches the other. A cab with one or two clips is in neither half, so it is new to the students.
The models take turns clip by clip on one thread, and times are processor time.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from time import process_time

from clips import frames_of, report

import cabwatch
from cabwatch.data.clips import read_clips
from cabwatch.evaluation.clips import columns_for
from cabwatch.metrics.clips import ClipResult


def score(title: str, models, clips_for) -> None:
    """`models` has a model for each half under each name, and `clips_for` the clips for each."""
    results, labels = defaultdict(list), defaultdict(set)
    spent, unseen, seconds = defaultdict(Counter), Counter(), 0.0
    for half, clips in clips_for.items():
        for clip in clips:
            frames = frames_of(models["teacher"][half], clip)
            seconds += frames[-1][0]
            for name, own in models.items():
                began = process_time()
                events = list(cabwatch.watch(clip.video, own[half]))
                watched = process_time()
                own[half].predict(frames[len(frames) // 2][1])
                spent[name].update(watch=watched - began, predict=process_time() - watched)
                results[name].append(ClipResult.of(clip, events, frames[-1][0]))
                for event in events:
                    if event.kind != "cannot_see":
                        labels[name].add((clip.video, half, event.label))
                    elif event.label != "no_signal":
                        unseen[name] += event.duration
    for name in models:
        report(f"{title}, {name}", results[name])
        ratios = {part: round(spent["teacher"][part] / own, 1) for part, own in spent[name].items()}
        print(
            f"  {len(labels[name] & labels['teacher'])} of the teacher's {len(labels['teacher'])} "
            f"labels in clips; cannot see {unseen[name] / seconds:.0%}; watching takes "
            f"{1000 * spent[name]['watch'] / seconds:.0f} ms a second; times as fast: {ratios}"
        )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", type=Path)
    options.add_argument("models", type=Path, help="a folder for the students")
    options.add_argument("--halves", type=int, nargs="+", default=[0, 1])
    options.add_argument("--others", action="store_true", help="also watch the other cabs")
    arguments = options.parse_args()
    teacher, by_cab = cabwatch.load("zero-shot", threads=1), defaultdict(list)
    for clip in read_clips(arguments.table, columns_for(teacher)):
        by_cab[clip.cab].append(clip)
    own = [clips for clips in by_cab.values() if len(clips) > 2]
    others = [clip for clips in by_cab.values() if len(clips) <= 2 for clip in clips]
    halves = [[clip for clips in own for clip in clips[half::2]] for half in (0, 1)]

    models = {"teacher": dict.fromkeys(arguments.halves, teacher), "student": {}, "--fast": {}}
    for half in arguments.halves:
        if not (folder := arguments.models / f"half{half}").exists():
            cabwatch.specialize([clip.video for clip in halves[half]], folder, threads=1)
        models["student"][half] = cabwatch.load(folder, threads=1)
        models["--fast"][half] = cabwatch.load(folder, threads=1, fast=True)
    score("Own cabs", models, {half: halves[1 - half] for half in arguments.halves})
    if arguments.others:
        score("Other cabs", models, {arguments.halves[0]: others})


if __name__ == "__main__":
    main()
