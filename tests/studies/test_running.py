import csv
import os
import shutil
from dataclasses import replace

import pytest
import torch
from PIL import Image

import cabwatch
from cabwatch.data.fingerprints import verify
from cabwatch.methods import baseline
from cabwatch.methods.baseline import Baseline
from cabwatch.methods.cdira.network import CDira
from cabwatch.methods.registry import METHODS
from cabwatch.report.study import Section, write_study
from cabwatch.studies import compare, keys, protocols, runner
from cabwatch.studies.experiment import Experiment
from cabwatch.studies.resvm import paper

TINY = cabwatch.Preset(
    "tiny",
    seeds=1,
    folds=1,
    cross_validation=3,
    recipe="tuned",
    epoch_share=0.01,
    size=64,
    rivals="none",
    clusters=1,
    corrupted=2,
)
SMALL = cabwatch.BaselineSettings(size=64)
HOSTILE = "=1+1 <b> $x^$"
pytestmark = pytest.mark.usefixtures("tiny_backbones", "quick_export", "brief_timing")


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_the_cdira_study_has_every_experiment_and_resumes(drawn, tmp_path, monkeypatch):
    for folder in drawn.glob("*/drink"):
        folder.rename(folder.with_name(HOSTILE))
    out, run_fold, done = tmp_path / "study", Experiment.run_fold, []

    def killed_once(*arguments):
        done.append(arguments)
        if len(done) == 3:
            raise KeyboardInterrupt
        return run_fold(*arguments)

    monkeypatch.setattr(Experiment, "run_fold", killed_once)
    with pytest.raises(KeyboardInterrupt):
        cabwatch.study("cdira", drawn, out, TINY, threads=1)
    findings = cabwatch.study("cdira", drawn, out, TINY, threads=1)
    assert len(done) == 5 * 2 + 2 + 1  # Five on two splits, two on a cluster, and the killed one.

    names = {"claims", "accuracy", "costs", "ablations", "threshold", "roi_use", "robustness"}
    assert {path.stem for path in out.glob("*.csv")} == names | {"clusters"}
    cdira, *_, ush = table(out / "accuracy.csv")
    assert (cdira["paper"], ush["unseen drivers"]) == ("0.992", "")
    assert "not run" in ush["remark"]
    easy, hard = findings.table("costs")[:2]
    assert easy["M parameters"] == hard["M parameters"]
    assert hard["G multiply-adds"] > easy["G multiply-adds"] > 0
    at_default = next(row for row in findings.table("threshold") if row["threshold"] == 0.9)
    assert at_default["F1, unseen drivers"] == findings.table("accuracy")[0]["F1, unseen drivers"]

    assert table(out / "roi_use.csv")[-1]["class"] == f"'{HOSTILE}"
    page = findings.report.read_text(encoding="utf-8")
    assert "<b>" not in page
    assert page.count("data:image/jpeg") == 10


def test_the_resvm_study_takes_two_data_sets_and_lists_what_it_could_not_run(
    drawn, tmp_path, monkeypatch
):
    second = shutil.copytree(
        drawn, tmp_path / "second", ignore=shutil.ignore_patterns("*_[lrbmp]*")
    )
    monkeypatch.setattr(paper, "CLASSIFIERS", {"k-NN": paper.CLASSIFIERS["k-NN"]})
    for name in list(paper.NETWORKS)[1:]:
        monkeypatch.setitem(paper.NETWORKS, name, paper.Published("no_such_net", "softmax"))
    preset = replace(TINY, rivals="cheap")
    findings = cabwatch.study("resvm", [drawn, second], tmp_path / "study", preset, threads=1)

    resvm, softmax, absent, *_, majority = findings.table("drawn_networks")
    assert (resvm["paper"], softmax["paper"]) == (0.955, 0.89)
    assert "not run" in absent["remark"]
    assert majority["unseen drivers"].value == pytest.approx(0.9)
    assert majority["balanced, split by frame"] == pytest.approx(0.5)
    assert findings.table("second_networks")[0]["paper"] is None
    assert [row["class"] for row in findings.table("second_distances")] == [
        "safe",
        "radio",
        "drink",
    ]


def test_trainings_in_other_processes_come_back_in_order(drawn, tmp_path):
    class Untrained(Experiment):
        def run_fold(self, fold, classes, work):
            return {"drivers": [frame.driver for frame in fold.split.test], "process": os.getpid()}

    data = verify(cabwatch.read_dataset(drawn))
    folds = protocols.unseen_drivers(data, 1, 2)
    entries = [("untrained", Untrained("baseline"), {"": folds})]
    outcomes = runner.Runner(tmp_path, TINY, 2).run(entries, data.classes)["untrained", ""]
    assert [one.found["drivers"].tolist() for one in outcomes] == [
        [frame.driver for frame in fold.split.test] for fold in folds
    ]
    assert os.getpid() not in {int(one.found["process"]) for one in outcomes}


def test_compare_adds_a_method_or_a_fold_at_a_time_and_trains_a_teacher_once(
    drawn, tmp_path, monkeypatch
):
    trainings, train = [], compare.train

    def train_briefly(data, folder, method, **options):
        trainings.append((method, options["teacher"], options["device"], options.get("epochs")))
        if trainings[1:]:
            return shutil.copytree(next(folder.parent.glob("*.accurate")), folder)
        return train(data, folder, "baseline", **options, epochs=1, settings=SMALL)

    monkeypatch.setattr(compare, "train", train_briefly)
    monkeypatch.setattr(compare, "MIN_FRAMES_FOR_A_TEACHER", 0)
    out = tmp_path / "study"

    def rows(**chosen):
        findings = cabwatch.study(
            "compare", drawn, out, replace(TINY, folds=3), threads=1, **chosen
        )
        return {row["method"]: row for row in findings.table("methods")}

    first = rows(methods="accurate", folds=2)["accurate"]
    (folder,) = out.glob("*/*.accurate")
    assert first["fold2"] == pytest.approx(cabwatch.evaluate(folder, drawn).accuracy)
    assert first["parameters"] == cabwatch.load(folder).manifest.parameters
    assert first["unseen drivers"] is first["folds 2 and 3"] is None

    both = rows(methods=["edge"], folds=[2, 3])
    assert [method for method, *_ in trainings] == ["accurate", "accurate", "edge", "edge"]
    assert trainings[2] == ("edge", folder, "cpu", None)
    mean = (both["edge"]["fold2"] + both["edge"]["fold3"]) / 2
    assert both["edge"]["folds 2 and 3"].value == pytest.approx(mean)
    assert (both["accurate"]["fold2"], both["kid3"]["remark"]) == (
        first["fold2"],
        "0 of 3 trainings are done",
    )
    shutil.rmtree(folder)
    rows(methods="accurate", folds=2)
    assert len(trainings) == 5
    with pytest.raises(cabwatch.InputError, match="from 1 to 3"):
        rows(folds=4)


def test_no_result_outlives_what_it_rests_on(drawn, tmp_path, monkeypatch):
    def run_fold(*_):
        runs.append(1)
        return {"seconds": 1.0}

    def found():
        data = verify(cabwatch.read_dataset(drawn))
        entries = [("", Experiment("baseline"), {"": protocols.unseen_drivers(data, 1, 1)})]
        own = runner.Runner(tmp_path, TINY, 1)
        own.measure(run_fold)
        return own.run(entries, data.classes)["", ""][0].found

    runs, frame = [], next(drawn.glob("*/safe/*"))
    monkeypatch.setattr(Experiment, "run_fold", run_fold)
    changes = [
        lambda: Image.open(frame).convert("L").save(frame),
        lambda: monkeypatch.setattr(baseline, "RECIPE", replace(baseline.RECIPE, patience=1)),
        lambda: monkeypatch.setattr(keys, "pretrained", lambda *_, **__: torch.nn.Identity()),
    ]
    assert (found()["seconds"], found()["seconds"], len(runs)) == (1, 1, 2)
    for count, change in enumerate(changes, 3):
        change()
        assert (found()["seconds"], len(runs)) == (1, count)
    monkeypatch.setattr("platform.node", lambda: "another machine")
    assert ("seconds" in found(), len(runs)) == (False, 6)  # Measured again, but not trained again.


def test_a_constant_changes_the_key_of_its_own_method_and_a_comment_changes_none(
    tmp_path, monkeypatch
):
    def keys_with(text):
        (package := tmp_path / str(len(text)) / "methods").mkdir(parents=True)
        (package / "edge.py").write_text(text)
        monkeypatch.setattr(keys, "_PACKAGE", package.parent)
        return keys.methods(["edge"]), keys.methods(["baseline"])

    monkeypatch.setattr(keys, "_TRAINING", ["methods"])
    first, commented, changed = map(
        keys_with, ("SIZE = 1", '"Why."\nSIZE = 1  # Why.', "SIZE = 22")
    )
    assert (commented, changed[0] != first[0], changed[1]) == (first, True, first[1])


def test_outdated_tables_go_and_a_persons_own_stay(tmp_path):
    (tmp_path / "notes.csv").touch()
    for names in ("ab", "bc"):
        write_study("", [], [Section(name, name, rows=[{"n": 1}]) for name in names], tmp_path)
    assert {path.stem for path in tmp_path.glob("*.csv")} == {"b", "c", "notes"}


def test_baseline_and_cdira_share_their_trunks_rate():
    for method in ("baseline", "cdira"):
        settings = METHODS[method].checked(None)
        network = (
            Baseline("resnet18", 3, settings)
            if method == "baseline"
            else CDira("resnet18", 3, {}, settings)
        )
        rates = [network.rate_scale(name) for name, _ in network.named_parameters()]
        assert (rates[0], rates[-1]) == (0.3, 1)


def test_a_folder_of_other_files_is_left_alone(invoke, drawn):
    done = invoke("study", "cdira", drawn, "--out", drawn)
    assert (done.returncode, "not this study's" in done.stderr) == (1, True)
    assert invoke("study", "other", drawn, "--out", drawn).returncode == 2
