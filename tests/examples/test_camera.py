import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from footage import film

ROOT = Path(__file__).parents[2]


def test_the_camera_example_alerts_with_only_the_monitors_requirements(colours, tmp_path):
    base = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    left_out = {re.match(r"[\w-]+", line)[0] for line in base} | {"torch"}
    left_out -= set((ROOT / "requirements-monitor.txt").read_text().splitlines())
    owners = packages_distributions()
    missing = [
        name for name in owners if {one.replace("_", "-") for one in owners[name]} & left_out
    ]
    assert {"av", "scipy", "huggingface_hub"} <= set(missing)

    video = film(tmp_path / "drive.mp4", [("safe", 2), ("phone_left", 6)])
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({missing}));"
        f"runpy.run_path({str(ROOT / 'examples/camera.py')!r})"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, colours, video], capture_output=True, text=True
    )
    assert "alert phone_left" in done.stdout, done.stderr
