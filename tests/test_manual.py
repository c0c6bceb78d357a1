"""The manual's examples, read from its pages and run on stand-ins for the files that they name."""

import ast
import inspect
import re
import shlex
import shutil
import tomllib
from contextlib import chdir
from pathlib import Path

import backbones
import cameras
import numpy as np
import pytest
import stand_ins as files
from scenes import save_detector
from typer.main import get_command

import cabwatch
from cabwatch.cli import app
from cabwatch.examples import demo

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
NOT_RUN = re.compile(
    r"(cabwatch review|make|pip|python|source|export|ray start|accelerate launch|torchrun) "
    r"|.* --ray\b"
)
"""These install software, serve for ever, or need a camera, a cluster or a launcher."""
URL = re.compile(r"\b(rtsp|http)s?://[^\s'\"]+")


def blocks(page, languages="sh|python"):
    return re.findall(rf"^```({languages})\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


def commands(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words for words in lines if words]


def subcommand(name):
    return get_command(app).commands[name]


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    settings = [tomllib.loads(block) for page in PAGES for _, block in blocks(page, "toml")]
    behaviours = sorted({name for one in settings for name in one.get("behaviours", ())})
    with backbones.tiny(), backbones.quick_export():
        return files.make(tmp_path_factory.mktemp("stand-ins"), behaviours)


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    return save_detector(tmp_path_factory.mktemp("detector"))


@pytest.fixture
def zero_shot_stand_in(stand_ins, monkeypatch):
    """Examples get this model wherever they ask for the zero-shot one."""
    monkeypatch.setattr(
        "cabwatch.signals.loading.zero_shot_folder", lambda *_: stand_ins / "runs/edge"
    )


@pytest.fixture
def sandbox(
    stand_ins,
    zero_shot_stand_in,
    tiny_backbones,
    quick_export,
    brief_timing,
    detector,
    tmp_path,
    monkeypatch,
):
    """A function that enters a new folder with every stand-in but the `outputs`."""
    files.shorten(monkeypatch, tmp_path, detector)
    monkeypatch.setattr("cabwatch.fleet.cluster.connected", lambda *_: pytest.fail("It used Ray."))

    def enter(name, outputs=()):
        folder = shutil.copytree(stand_ins, tmp_path / name)
        for output in outputs:
            shutil.rmtree(folder / output, ignore_errors=True)
        return chdir(folder)

    return enter


def calls(code):
    """The arguments of each call of a public name, by parameter. They must fit its signature."""
    for call in ast.walk(ast.parse(code)):
        if isinstance(call, ast.Call) and re.fullmatch(r"cabwatch\.\w+", ast.unparse(call.func)):
            signature = inspect.signature(getattr(cabwatch, call.func.attr))
            yield signature.bind(*call.args, **{k.arg: k.value for k in call.keywords}).arguments


def outputs_of(language, block):
    """The paths that a block gives as `out`."""
    if language == "sh":
        return re.findall(r"--out[ =](\S+)", block)
    outs = (arguments.get("out") for arguments in calls(block))
    return [out.value for out in outs if isinstance(out, ast.Constant)]


def run_commands(block, invoke):
    for words in commands(block):
        if NOT_RUN.match(" ".join(words)):
            if "cabwatch" in words and words[0] != "pip":
                name, *arguments = words[words.index("cabwatch") + 1 :]
                subcommand(name).make_context(name, arguments)
            continue
        assert words[0] == "cabwatch", f"Add `{words[0]}` to NOT_RUN, if a test cannot run it."
        ending = ["--duration", 0.5] if any(map(URL.match, words)) else []
        done = invoke(*words[1:], *ending)
        assert done.returncode == 0, f"{shlex.join(words)}\n{done.stderr}"
        assert done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_every_example_runs_as_written(page, sandbox, invoke):
    random = np.random.default_rng(0)
    names = {
        "cabwatch": cabwatch,
        "camera": [(files.picture("phone_right", random)[..., ::-1], n / 5) for n in range(25)],
        "sound_buzzer": print,
    }
    (_, settings), *_ = blocks(page, "toml") or blocks("alerts.md", "toml")
    with cameras.serving(cameras.Rtsp, [("safe", 3600)]) as camera:
        for number, (language, written) in enumerate(blocks(page)):
            # Every camera is the one on loopback, and every absolute path is in the sandbox.
            block = re.sub(r"(?<=[\s\"'=])/(?=\w)", "", URL.sub(camera.url, written))
            with sandbox(str(number), outputs_of(language, block)):
                Path("fleet.toml").write_text(settings)
                if language == "sh":
                    run_commands(block, invoke)
                else:
                    exec(compile(block, page, "exec"), names)
                for output in outputs_of(language, block):
                    lines = [line for line in block.splitlines() if output in line]
                    assert Path(output).exists() or all(map(NOT_RUN.match, lines))


def test_commands_named_in_sentences_have_those_options():
    named = [
        text for page in PAGES.values() for text in re.findall(r"`cabwatch ([a-z][^`]*)`", page)
    ]
    assert named
    for name, *words in map(str.split, named):
        known = {"--help", *(name for one in subcommand(name).params for name in one.opts)}
        known |= {name for one in subcommand(name).params for name in one.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known


def test_calls_named_in_sentences_fit_their_signatures():
    named = re.findall(r"`(cabwatch\.\w+\([^`]*\))`", "".join(PAGES.values()))
    assert len([*calls("\n".join(named))]) >= len(named) > 0


def test_no_example_is_missed_for_the_name_of_its_language():
    languages = set(re.findall(r"^ *```(\w+)", "".join(PAGES.values()), re.MULTILINE))
    assert languages <= {"sh", "python", "toml", "csv", "json", "text"}


def review_address(out):
    def stop(address):
        addresses.append(address)
        raise KeyboardInterrupt

    addresses = []
    cabwatch.record("drive.mp4", MODEL, out)
    cabwatch.review(out, port=0, on_ready=stop)
    return addresses[0].rpartition(":")[0]


def forget_anna(out):
    cabwatch.record("footage", MODEL, out, pattern="{vehicle}/{driver}/*")
    return cabwatch.forget(out, driver="anna")


MODEL = "runs/edge"
CALLS = {
    "adapt": lambda out: cabwatch.adapt(MODEL, "DATA", out, drivers="p002").classes,
    "augment": lambda out: cabwatch.augment("DATA", out, 0.2, threshold=0).kept,
    "bench": lambda _: list(cabwatch.bench(MODEL, "photo.jpg", 2).stages),
    "challenge": lambda out: cabwatch.challenge(MODEL, "SynDD", out, view="right"),
    "demo": lambda out: cabwatch.demo(out).evaluation.confusion,
    "distill": lambda out: cabwatch.distill(MODEL, "card", out).classes,
    "evaluate": lambda out: cabwatch.evaluate(MODEL, "DATA", out).confusion,
    "evaluate_clips": lambda out: cabwatch.evaluate_clips(MODEL, "clips.csv", out).total,
    "evaluate_videos": lambda out: cabwatch.evaluate_videos(MODEL, "checked.csv", out).recall,
    "forget": forget_anna,
    "inspect": lambda _: cabwatch.inspect("DATA").frames_by_class,
    "load": lambda _: cabwatch.load(MODEL).predict("photo.jpg"),
    "predict": lambda _: [one.prediction for one in cabwatch.predict(MODEL, "more")],
    "read_dataset": lambda _: cabwatch.read_dataset("DATA").frames,
    "read_events": lambda out: list(
        cabwatch.read_events(cabwatch.record("drive.mp4", MODEL, out)[0].folder / "events.jsonl")
    ),
    "record": lambda out: [one.events for one in cabwatch.record("footage", MODEL, out)],
    "reference": lambda out: cabwatch.reference(MODEL, out).read_text(),
    "review": review_address,
    "sample": lambda out: cabwatch.sample("card", out, MODEL),
    "specialize": lambda out: cabwatch.specialize("card", out, model=MODEL).classes,
    "study": lambda out: cabwatch.study("resvm", "DATA", out).table("distances"),
    "train": lambda out: cabwatch.train("DATA", out, "baseline").predict("photo.jpg"),
    "watch": lambda _: list(cabwatch.watch("drive.mp4", MODEL)),
}


@pytest.mark.parametrize("name", [name for name in cabwatch.__all__ if name.islower()])
def test_every_public_function_gives_the_same_when_called_twice(name, sandbox, monkeypatch):
    monkeypatch.setattr(demo, "_DRIVERS", 7)
    monkeypatch.setattr(demo, "_FRAMES", 1)
    monkeypatch.setattr(demo, "SCRIPT", demo.SCRIPT[1:2])
    with sandbox("twice"):
        first = CALLS[name]("first")
        assert first
        assert CALLS[name]("second") == first
