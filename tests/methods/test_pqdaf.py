import csv
import shutil
from dataclasses import replace

import pytest
import torch
from generators import save_stable_diffusion, seeded, tiny_generator

import cabwatch
from cabwatch.data import fingerprints, splits
from cabwatch.methods.pqdaf import requests
from cabwatch.methods.pqdaf.network import Conditioning, Embedded, Generator
from cabwatch.methods.pqdaf.sampling import mixture, sample
from cabwatch.methods.pqdaf.settings import parse
from cabwatch.methods.pqdaf.vlm import as_score
from cabwatch.studies.pqdaf import rivals

HOSTILE = "=1+1 <b>"
QUICK = cabwatch.Sampling(denoising_steps=2)


class Alternating:
    """Its answers go round: a pass, a failure and no number."""

    key, threshold, asked = "alternating", 0.8, 0

    def __call__(self, image, label):
        self.asked += 1
        return (0.9, 0.79, None)[self.asked % 3]


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    return tiny_generator(tmp_path, monkeypatch)


def given(frames=2):
    poses = torch.randint(256, (frames, 32, 64, 3), dtype=torch.uint8)
    return Conditioning(torch.randn(frames, 4, 4, 4), torch.randn(frames, 5, 6), poses)


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        *(
            (text, 0.85)
            for text in ("0.85", " .85.", "0,85", "Score: **0.85**", "0.85. It is 2 hands")
        ),
        ("1", 1),
        *(
            (text, None)
            for text in ("Yes.", "", "85%", "8", "-0.5", "0 to 1", "1 means perfect", "1/2", "nan")
        ),
    ],
)
def test_only_a_number_from_0_to_1_is_a_score(answer, score):
    assert as_score(answer) == score


@pytest.mark.parametrize(
    ("pairs", "weights"),
    [
        (["guidance=2"], {(True, True): 2, (False, False): -1}),
        (["guidance=1"], {(True, True): 1}),
        (["rule=branches", "guidance=0.25"], {(True, False): 0.25, (False, True): 0.75}),
    ],
)
def test_each_rule_mixes_its_branches(pairs, weights):
    assert mixture(parse(None, pairs)[1]) == weights


@pytest.mark.parametrize("rule", ["ordinary", "branches"])
def test_a_denoiser_that_knows_the_answer_is_sampled_to_it(rule, tiny):
    generator, asked = Generator.start(tiny, 6), given()
    wanted, seen = torch.randn(2, 4, 4, 8), []
    signal = generator.scheduler().alphas_cumprod

    def velocity(noisy, time, embedded: Embedded):
        seen.append([bool(one.any()) for one in (embedded.masked[-1], embedded.pose[-1])])
        clean = wanted.repeat(len(noisy) // 2, 1, 1, 1)
        return (signal[time].sqrt() * noisy - clean) / (1 - signal[time]).sqrt()

    generator.denoise = velocity
    how = cabwatch.Sampling(denoising_steps=5, rule=rule, guidance=0.5)
    assert torch.allclose(sample(generator, asked, how, [1, 2]), wanted[..., 4:], atol=1e-3)
    assert seen == [[False, rule == "branches"]] * 5


@torch.no_grad()
def test_a_stable_diffusion_unet_starts_with_its_own_answers(tiny, tmp_path):
    unet = save_stable_diffusion(tmp_path / "sd")
    generator = Generator.start(replace(tiny, unet=str(tmp_path / "sd")), 6)
    seen, noisy = generator.embed(given()), torch.randn(2, 4, 4, 8)
    assert generator.schedule["prediction_type"] == "epsilon"
    assert not seen.masked[..., 4:].any()
    assert torch.allclose(
        generator.denoise(noisy, 5, seen), unet(noisy, 5, seen.context).sample, atol=1e-4
    )


def test_augment_resumes_and_writes_a_data_set_that_cannot_leak(drawn, tiny, tmp_path, monkeypatch):
    for folder in drawn.glob("*/drink"):
        folder.rename(folder.with_name(HOSTILE))
    out, scorer = tmp_path / "more", Alternating()
    options = {"test_drivers": "driver_03", "sampling": QUICK, "scorer": scorer}
    make, batches = requests.Requests.generate, []

    def killed_once(*arguments):
        batches.append(arguments)
        if len(batches) == 2:
            raise KeyboardInterrupt
        make(*arguments)

    monkeypatch.setattr(requests.Requests, "generate", killed_once)
    with pytest.raises(KeyboardInterrupt):
        cabwatch.augment(drawn, out, generator_settings=tiny, **options)
    assert not out.exists()
    done = cabwatch.augment(drawn, out, **options)
    assert scorer.asked == done.kept + done.rejected
    assert done.ratio == done.kept / 20
    assert 0 < done.unscored < done.rejected
    assert sorted(path.name for path in tmp_path.glob("more*")) == ["more", "more.generator"]
    page = done.report.read_text(encoding="utf-8")
    assert (page.count("data:image/jpeg"), "<b>" in page) == (scorer.asked, False)

    rows = list(csv.DictReader((out / "frames.csv").read_text(encoding="utf-8").splitlines()))
    by_file, made = {row["file"]: row for row in rows}, [row for row in rows if row["score"]]
    assert (len(made), {row["score"] for row in made}) == (done.kept, {"0.9"})
    for row in made:
        assert row["driver"] == by_file[row["source frame"]]["driver"]
        assert row["label"] == by_file[row["pose frame"]]["label"]
    found = cabwatch.inspect(out)
    assert (found.frames, found.generated, HOSTILE in found.classes) == (
        30 + done.kept,
        done.kept,
        True,
    )

    data = fingerprints.verify(cabwatch.read_dataset(out))
    plain = splits.split(data)
    assert len(splits.with_generated(plain, data).train) == len(plain.train) + done.kept
    first, second = sorted({frame.driver for frame in plain.train})
    validating = splits.with_generated(splits.split(data, validation_drivers=[first]), data)
    assert {frame.driver for frame in validating.train} == {second}
    testing = splits.split(data, [first])
    assert splits.with_generated(testing, data) == testing

    (out / "frames.csv").unlink()
    unlisted = cabwatch.read_dataset(out)
    assert (len(unlisted), "no record" in unlisted.problems[0].message) == (30, True)
    with pytest.raises(cabwatch.InputError, match="not empty"):
        cabwatch.augment(drawn, out, **options)
    shutil.rmtree(out)
    with pytest.raises(cabwatch.InputError, match="has seen driver_00"):
        cabwatch.augment(drawn, out, test_drivers="driver_00")
    with pytest.raises(cabwatch.InputError, match=r"0 of 64 generated .* no data set was written"):
        cabwatch.augment(drawn, out, 50, threshold=0.95, **options)
    assert not out.exists()


@pytest.mark.parametrize("augmentation", [rivals.MIXUP, rivals.CUTMIX, rivals.MANIFOLD])
def test_a_mixed_frame_has_a_mixed_label(augmentation):
    network = seeded(rivals.MixingBaseline, "mobilenetv3_small_100.lamb_in1k", 3, 64, augmentation)
    _, shares = network.train()(torch.randint(256, (4, 64, 64, 3), dtype=torch.uint8))
    assert torch.allclose(shares.diagonal() + shares.roll(1, 1).diagonal(), torch.ones(4))
    assert 0 < shares[0, 0] < 1
