import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from footage import ColourReader, film
from PIL import Image
from scenes import SIZE, Seated, save_detector, write_triplets
from transformers import pipeline

import cabwatch
from cabwatch.data.fingerprints import verify
from cabwatch.data.splits import split
from cabwatch.engine import encoder
from cabwatch.engine.job import Job
from cabwatch.engine.network import pretrained
from cabwatch.methods import kid3
from cabwatch.methods.kid3.network import GraphEncoder
from cabwatch.methods.registry import METHODS
from cabwatch.perception import pose
from cabwatch.perception.parts import open_reader
from cabwatch.perception.scene import word
from cabwatch.prediction import explainer
from cabwatch.studies import kid3 as study
from cabwatch.studies import protocols

SMALL = "mobilenetv3_small_100.lamb_in1k"
pytestmark = pytest.mark.xdist_group("kid3")


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return str(save_detector(tmp_path_factory.mktemp("Tiny")))


@pytest.fixture(autouse=True)
def _seated(monkeypatch):
    monkeypatch.setattr(pose, "BlazePose", Seated)


def test_the_gcn_is_kipf_and_wellings_on_a_path_of_three_nodes():
    gcn = GraphEncoder(words=5, shape_only=False)
    torch.nn.init.zeros_(gcn.outward.weight), torch.nn.init.zeros_(gcn.inward.weight)
    joined = torch.tensor([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]])
    scale = torch.diag(joined.sum(dim=1) ** -0.5)
    expected = gcn.layer(scale @ joined @ scale @ gcn.nodes.weight[1:4]).tanh().mean(dim=0)
    path, empty = gcn(torch.tensor([[[1, 4, 2], [2, 5, 3], [0, 0, 0]], [[0, 0, 0]] * 3]))
    assert torch.allclose(path, expected, atol=1e-6)
    assert not empty.any()


@pytest.mark.parametrize("shape_only", [False, True])
def test_only_the_shape_only_graph_is_blind_to_words(shape_only):
    graphs = [[[1, 4, 2], [0, 0, 0]], [[1, 5, 2], [0, 0, 0]], [[1, 4, 3], [0, 0, 0]]]
    first, *renamed, longer = GraphEncoder(5, shape_only)(
        torch.tensor([*graphs, [[1, 4, 2], [2, 4, 3]]])
    )
    assert [torch.allclose(first, one) for one in renamed] == [shape_only] * 2
    assert not torch.allclose(first, longer)


@pytest.mark.usefixtures("tiny_backbones")
@torch.no_grad()
def test_vggs_embedding_is_that_of_its_second_dense_layer(monkeypatch):
    vgg = pretrained("vgg11", weights=False, num_classes=0).eval()
    monkeypatch.setattr(encoder, "pretrained", lambda *_, **__: vgg)
    layers, frames = vgg.pre_logits, torch.randint(256, (1, 224, 224, 3), dtype=torch.uint8)
    ours = encoder.DenseEncoder("vgg11")
    embedding = torch.nn.functional.linear(ours(frames)[0], **ours.next_dense).relu()
    assert embedding.shape == (1, layers.fc2.out_channels)
    expected = layers(vgg.forward_features(ours.normalise(frames))).flatten(1)
    assert torch.allclose(embedding, expected, atol=1e-3 * float(expected.max()))


def test_the_exported_detector_finds_what_the_pipeline_does(detector):
    pixels = np.full((*SIZE, 3), (200, 90, 30), np.uint8)
    theirs = pipeline("object-detection", detector)(Image.fromarray(pixels), threshold=0.5)
    ours = open_reader(SIZE, 1, None, detector)[0].read(pixels).objects
    theirs.sort(key=lambda one: -one["score"])
    assert [one.label for one in ours] == [word(one["label"]) for one in theirs] != []
    assert ours[0].score == pytest.approx(theirs[0]["score"], abs=0.01)
    corners = np.divide(list(theirs[0]["box"].values()), [640, 480] * 2)
    assert ours[0].box == pytest.approx(corners.clip(0, 1), abs=0.01)


@pytest.mark.usefixtures("tiny_backbones", "quick_export")
def test_the_graph_alone_learns_what_triplet_files_say(drawn, tmp_path):
    write_triplets(drawn)
    data = verify(cabwatch.read_dataset(drawn))
    parts = split(data, ["driver_03"])
    settings = METHODS["kid3"].parse(["vision=off", "pose=off", "triplets=Files"])
    network = kid3.train(Job(parts, data.classes, tmp_path, settings=settings)).network
    guesses = [data.classes[number] for number in network.predict_logits(parts.test).argmax(axis=1)]
    assert guesses == [frame.label for frame in parts.test]


@pytest.mark.usefixtures("tiny_backbones")
def test_a_whole_model_stands_alone_explains_and_reads_no_frame_twice(
    invoke, drawn, detector, tmp_path
):
    given = shutil.copytree(detector, tmp_path / "Conditioning")
    settings = METHODS["kid3"].parse([f"detector={given}"])
    options = {"test_drivers": "driver_03", "backbone": SMALL, "epochs": 1, "settings": settings}
    model = cabwatch.train(drawn, tmp_path / "model", "kid3", **options)
    shutil.rmtree(given)
    assert str(tmp_path) not in (model.folder / "model.json").read_text()

    file, calls = next(drawn.glob("driver_00/drink/*")), Seated.calls
    arguments = ["predict", model.folder, file, "--explain", "--json", "--out", tmp_path / "seen"]
    line = json.loads(invoke(*arguments).stdout)
    assert Seated.calls == calls
    assert ["right_hand", "near", "right_ear"] in line["triplets"]
    assert (line["keypoints"]["nose"], set(line["objects"][0])) == (
        [0.4, 0.25, 0.9],
        {"label", "score", "box"},
    )
    assert len(list(tmp_path.glob("seen/*.explained.jpg"))) == 1

    monitor = cabwatch.Monitor(model.folder)
    monitor.update(file.read_bytes(), 0)
    assert monitor.prediction.probabilities == pytest.approx(line["probabilities"], abs=1e-4)
    assert (
        cabwatch.load(model.folder).predict(np.zeros((90, 160, 3), np.uint8)).cannot_see == "dark"
    )
    assert "scene" in cabwatch.bench(model, file, 1).stages

    (model.folder / "detector.onnx").write_bytes(b"other")
    with pytest.raises(cabwatch.InputError, match="checksum"):
        cabwatch.load(model.folder)


def test_watch_explains_the_events_of_any_model(detector, tmp_path, monkeypatch):
    monkeypatch.setattr(explainer, "check_extra", lambda _: None)
    monkeypatch.setattr(explainer, "open_reader", partial(open_reader, detector=detector))
    video = film(tmp_path / "a.mp4", [("safe", 3), ("phone_right", 5), ("safe", 3)])
    (plain,), (explained,) = (
        cabwatch.record(video, ColourReader(), tmp_path / str(explain), explain=explain)
        for explain in (False, True)
    )
    (alert,) = (event for event in explained.events if event.kind == "alert")
    assert "right hand near right ear" in alert.triplets
    assert [replace(one, triplets=None) for one in explained.events] == plain.events
    pictures = {(done.folder / alert.picture).read_bytes() for done in (plain, explained)}
    assert len(pictures) == 2
    assert alert.triplets[0] in explained.report.read_text(encoding="utf-8")
    assert alert.triplets[0] in (explained.folder / "events.csv").read_text(encoding="utf-8")


@pytest.mark.usefixtures("tiny_backbones", "quick_export")
def test_the_study_has_the_ablation_and_f1_by_class(drawn, detector, tmp_path, monkeypatch):
    settings = partial(cabwatch.KiD3Settings, detector=detector)
    monkeypatch.setattr(study, "KiD3Settings", settings)
    for module in (kid3, kid3.vision):
        monkeypatch.setattr(module, "RECIPE", replace(module.RECIPE, epochs=2, min_steps=1))
    write_triplets(drawn)
    data = cabwatch.read_dataset(drawn)
    filmed = replace(data, frames=tuple(replace(f, video=f.path.parents[1]) for f in data.frames))
    preset = cabwatch.Preset("tiny", seeds=1, folds=1)
    findings = cabwatch.study("kid3", filmed, tmp_path / "study", preset, threads=1)
    vision, *_, pose_alone = rows = findings.table("ablation")
    assert (vision["paper"], pose_alone["paper"]) == (0.7964, None)
    assert [row["recipe"] for row in rows] == ["tuned"] * 6 + ["paper"] * 6
    assert all(row["split by video"] for row in rows)
    by_class = [row[study.VISION].value for row in findings.table("classes")]
    assert np.mean(by_class) == pytest.approx(vision["F1, unseen drivers"].value)
    assert findings.table("found")[0]["a pose"] == 1
    assert "read from files" in findings.report.read_text(encoding="utf-8")

    (fold,) = protocols.by_video(verify(filmed), 1)
    videos = [{frame.video for frame in side} for side in (fold.split.used, fold.split.test)]
    assert (len(videos[1]), videos[0] & videos[1]) == (2, set())
    ablation = study.Ablation("kid3", settings(triplets="files"))
    before = ablation.identity(fold)
    fold.split.test[0].path.with_suffix(".triplets.json").write_text("[]")
    assert ablation.identity(fold) != before


@pytest.mark.usefixtures("tiny_backbones", "quick_export")
def test_the_papers_recipe_is_plain_and_its_vision_only_is_the_tuned_classifier(drawn, tmp_path):
    settings = METHODS["kid3"].parse(["recipe=paper", "detector=none"])
    data = verify(cabwatch.read_dataset(drawn))
    job = Job(split(data), data.classes, tmp_path, epochs=4, settings=settings)
    trained = kid3.train(job)
    assert (trained.recipe.label_smoothing, trained.chosen["trust"]) == (0, 1)
    assert {path.stem for path in tmp_path.glob("*.pt")} == {"tuning", "joining"}

    fusion, seen = trained.network.fusion.train(), []
    fusion.mlp.register_forward_pre_hook(lambda _, given: seen.extend(given))
    embedding = trained.network.vision.embed(data.frames)
    inputs = [embedding, *kid3.Scenes(settings, job.split.train).inputs(data.frames)]
    assert torch.equal(fusion(*inputs), fusion(*inputs))
    assert torch.equal(seen[0][:, : embedding.shape[1]], embedding)

    alone = replace(job, settings=replace(settings, graph=False, pose=False))
    expected = kid3.fit_vision(alone).head(embedding).detach()
    assert kid3.train(alone).network.predict_logits(data.frames) == pytest.approx(expected.numpy())


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["vision=no", "graph=no", "pose=no"], "must be on"),
        (["estimator=none", "detector=None"], "need an"),
    ],
)
def test_settings_that_leave_nothing_to_read_are_refused(pairs, cause):
    with pytest.raises(cabwatch.InputError, match=cause):
        METHODS["kid3"].parse(pairs)
