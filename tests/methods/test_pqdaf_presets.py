import csv
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from generators import save_stable_diffusion, save_vlm, tiny_generator
from scenes import save_dwpose

import cabwatch
from cabwatch.methods.pqdaf import requests, training, vlm
from cabwatch.methods.pqdaf.pose_maps import pose_map
from cabwatch.methods.pqdaf.scoring import OwnScorer
from cabwatch.methods.pqdaf.settings import PRESETS
from cabwatch.perception.pose import WHOLE_BODY
from cabwatch.perception.scene import Keypoint
from cabwatch.studies.pqdaf import rivals, trials

ONE_STEP = cabwatch.Sampling(denoising_steps=1)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    return tiny_generator(tmp_path, monkeypatch)


@pytest.fixture
def two_classes(drawn):
    for folder in drawn.glob("*/*"):
        if folder.name not in {"safe", "drink"}:
            shutil.rmtree(folder)
    return drawn


@pytest.fixture
def tiny_paper(tiny, tmp_path, monkeypatch):
    """The paper's preset, with only its weights and its sizes changed."""
    save_stable_diffusion(tmp_path / "sd"), save_dwpose(tmp_path)
    weights = {"unet": str(tmp_path / "sd"), "vae": tiny.vae, "estimator": str(tmp_path)}
    generator = replace(PRESETS["paper"].generator, **weights, height=32, width=32, steps=1)
    scorer = save_vlm(tmp_path / "vlm", "0.8")
    monkeypatch.setitem(
        PRESETS, "paper", replace(PRESETS["paper"], generator=generator, scorer=scorer)
    )


def listed(folder):
    return list(csv.DictReader((folder / "frames.csv").read_text(encoding="utf-8").splitlines()))


def spy(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


@pytest.mark.usefixtures("tiny_paper")
def test_the_paper_preset_is_the_papers_whole_pipeline(two_classes, invoke, tmp_path, monkeypatch):
    sampled, maps = spy(monkeypatch, requests, "sample"), spy(monkeypatch, training, "pose_map")
    prepared = spy(monkeypatch, training.Conditions, "prepare")
    out = tmp_path / "more"
    done = invoke(
        "augment", two_classes, "--preset", "paper", "--shots", 1, "--threads", 1, "--out", out
    )
    assert "a ratio of 1:1." in done.stdout, done.stderr
    assert {(how.rule, how.denoising_steps) for _, _, how, _ in sampled} == {("branches", 20)}
    assert all(skeleton.keys() >= set(WHOLE_BODY) for skeleton, _ in maps)

    rows = listed(out)
    assert [row["score"] for row in rows if row["pose frame"]] == ["0.8"] * 2
    shots = [row for row in rows if row["split"] == "train" and not row["pose frame"]]
    assert Counter(row["label"] for row in shots) == {"safe": 1, "drink": 1}
    seen = {file.read_bytes() for file in prepared[0][1]}
    assert seen.isdisjoint((out / row["file"]).read_bytes() for row in shots)

    other = {"generator": tmp_path / "more.generator", "preset": "paper", "scorer": "none"}
    with pytest.raises(cabwatch.InputError, match="may have seen the frames"):
        cabwatch.augment(two_classes, tmp_path / "other", seed=1, threads=1, **other)
    key = vlm.VlmScorer(str(tmp_path / "vlm")).key
    monkeypatch.setitem(vlm.PROMPTS, "safe", "Another sentence.")
    assert vlm.VlmScorer(str(tmp_path / "vlm")).key != key


def test_a_whole_body_map_shows_each_finger_and_the_face_but_nothing_unsure():
    places = np.random.default_rng(0).random((len(WHOLE_BODY), 2))
    whole = {name: Keypoint(*at, 0.9) for name, at in zip(WHOLE_BODY, places, strict=True)}
    for name in (WHOLE_BODY[50], WHOLE_BODY[-1]):
        less = whole | {name: whole[name]._replace(score=0.2)}
        assert pose_map(less, (256, 256)).sum() != pose_map(whole, (256, 256)).sum()
    assert not pose_map({name: Keypoint(0.5, 0.5, 0.2) for name in whole}, (64, 64)).any()


def test_by_default_all_is_kept_and_a_threshold_for_each_class_fills_a_weak_one(
    two_classes, tiny, tmp_path
):
    options = {
        "generator": tmp_path / "g",
        "generator_settings": tiny,
        "sampling": ONE_STEP,
        "threads": 1,
    }
    plain = cabwatch.augment(two_classes, tmp_path / "plain", **options)
    assert (plain.ratio, plain.rejected, plain.unscored) == (1, 0, 0)

    def scorer(image, label):
        scores[label].append((0.9 if label == "safe" else 0.01) + len(scores[label]) / 1000)
        return scores[label][-1]

    scores = {"safe": [], "drink": []}
    assert cabwatch.augment(two_classes, tmp_path / "fixed", scorer=scorer, **options).ratio == 0.5
    scores, scorer.threshold = {"safe": [], "drink": []}, None
    done = cabwatch.augment(two_classes, tmp_path / "each", scorer=scorer, **options)
    kept = sorted(float(row["score"]) for row in listed(done.folder) if row["score"])
    assert kept == pytest.approx(scores["drink"][3:] + scores["safe"][3:])


@pytest.mark.parametrize("answer", [85, -0.1, "0.9"])
def test_a_users_scorer_must_give_a_share(answer):
    with pytest.raises(cabwatch.InputError, match="from 0 to 1"):
        OwnScorer(lambda *_: answer)("a.jpg", "safe")


@pytest.mark.usefixtures("tiny_backbones", "tiny_paper")
def test_the_study_follows_the_paper_and_states_the_ratio_that_it_reached(
    two_classes, tmp_path, monkeypatch
):
    monkeypatch.setattr(rivals, "RECIPE", replace(rivals.RECIPE, epochs=1))
    monkeypatch.setattr(trials, "ZERO_SHOT", "none")
    trained = spy(monkeypatch, rivals.FewShot, "network")
    findings = cabwatch.study(
        "pqdaf",
        two_classes,
        tmp_path / "study",
        cabwatch.Preset("tiny", seeds=1, rivals="none", generators=1, size=64),
        seeds=2,
        sampling=ONE_STEP,
        scorer=lambda _, label: float(label == "safe"),
        threads=1,
    )
    assert not any(fold.split.validation for _, fold, *_ in trained)
    real, *_, own, unfiltered, by_shots = findings.table("augmentations")[:9]
    assert (real["paper"], own["paper"], real["draws"]) == (0.3667, 0.54, 2)
    assert (own["frames"], own["classes left empty"]) == ("real and 1:0.5 generated", 1)
    assert (unfiltered["ratio reached"], by_shots["ratio reached"]) == (1, 1)
    gain = own["unseen drivers"].value - real["unseen drivers"].value
    assert own["gain, unseen drivers"].value == pytest.approx(gain)
    sections = {section.name: section for section in findings.sections}
    assert (len(sections["augmentations"].frames), len(sections["ratios"].plots)) == (5, 2)


def test_the_papers_study_has_every_row_of_its_tables_2_and_5():
    plan = trials.plan(cabwatch.Preset("paper", seeds=5), PRESETS["paper"])
    assert set(plan.values()) == {5}
    assert sum(trial.published[1] is not None for trial in plan) == 8 * 2
    assert sum(bool(trial.ratio and trial.published[0]) for trial in plan) == 7 * 4 + 1
