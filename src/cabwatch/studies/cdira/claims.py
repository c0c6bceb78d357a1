"""Which of the paper's claims held."""

from collections.abc import Callable, Sequence

from cabwatch.report.study import Row, Section
from cabwatch.studies.cdira import paper, robustness, routing
from cabwatch.studies.cdira.clusters import LEFT_OUT
from cabwatch.studies.cdira.costs import GIGA, GRAPH, HARD, MILLIONS
from cabwatch.studies.cdira.paper import CDIRA, MOBILENET
from cabwatch.studies.cdira.probing import Probe
from cabwatch.studies.runner import Results
from cabwatch.studies.scores import Tallies, beats, held, reaches, tallies_of

_WORTH_SKIPPING = 0.05


def section(
    classes: Sequence[str],
    results: Results,
    protocols: Sequence[str],
    costs: dict[str, dict[str, float]],
    probe: Probe,
) -> Section:
    tallies, rows = tallies_of(classes, results), []

    def claim(text: str, judge: Callable[[str], str]) -> Row:
        return {"the paper's claim": text, **{protocol: judge(protocol) for protocol in protocols}}

    def ahead(text: str, rivals: Sequence[str], among: Tallies = tallies) -> Row:
        return claim(text, lambda protocol: beats(among, protocol, CDIRA, rivals))

    def seldom(protocol: str) -> str:
        use = routing.roi_use(results[CDIRA, protocol])
        return held(use <= 2 * paper.ROI_SHARE, f"{use:.1%}")

    def falls(protocol: str) -> str:
        low, high = (routing.roi_use(results[CDIRA, protocol], threshold=t) for t in (0.1, 0.9))
        return held(high < low, f"by Algorithm 2, {low:.1%} at 0.1 and {high:.1%} at 0.9")

    figure = paper.NETWORKS[CDIRA].accuracy
    rows.append(claim(f"It scores {figure:.1%}", lambda p: reaches(tallies[CDIRA, p], figure)))
    rows.append(ahead("It generalises better than MobileNetV3-small", [MOBILENET]))
    rows.append(ahead("It beats SwiftFormer and MobileViT", ["SwiftFormer-S", "MobileViT-XS"]))
    rows += [ahead(f"It is better than {name}", [name]) for name in paper.ABLATIONS]
    rows.append(claim(f"The ROI path runs on about {paper.ROI_SHARE:.1%} of frames", seldom))
    rows.append(claim("A higher threshold uses the ROI path less", falls))
    for kind in ("blur", "low light", "occlusion"):
        spoilt = robustness.corrupted(classes, results, probe, kind, robustness.SPOILT)
        rows.append(ahead(f"It beats MobileNetV3-small under {kind}", [MOBILENET], spoilt))
    for text, outcome in _whatever_the_split(costs).items():
        rows.append({"the paper's claim": text, "other": outcome})
    left_out = beats(tallies, LEFT_OUT, CDIRA, [MOBILENET])
    rows.append(
        {"the paper's claim": "It beats MobileNetV3-small on a new cluster", "other": left_out}
    )
    note = "About means within a factor of two. Corruptions are over all severities."
    return Section("claims", "Which claims held", note, rows)


def _whatever_the_split(costs: dict[str, dict[str, float]]) -> dict[str, str]:
    ours, verdicts = costs[CDIRA], {}
    others = {name: own for name, own in costs.items() if name not in {CDIRA, HARD}}
    for text, column in (("parameters", MILLIONS), ("multiply-adds", GIGA)):
        least = min(others, key=lambda name: others[name][column])
        evidence = f"{ours[column]:.4g} against {others[least][column]:.4g} {column}, for {least}"
        verdicts[f"It has the fewest {text}"] = held(ours[column] < others[least][column], evidence)
    work, time = (1 - ours[column] / costs[HARD][column] for column in (GIGA, GRAPH))
    verdicts[f"Routing saves much work (taken as {_WORTH_SKIPPING:.0%})"] = held(
        work >= _WORTH_SKIPPING, f"{work:.1%} of the arithmetic and {time:.1%} of the time"
    )
    return verdicts
