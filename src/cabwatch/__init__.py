"""Driver-distraction recognition: cab footage in; behaviours, alerts and a report out."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# Read by these libraries when they are imported, here and in every child process.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from cabwatch.api.adapting import adapt as adapt
    from cabwatch.api.augmenting import augment as augment
    from cabwatch.api.benchmarking import bench as bench
    from cabwatch.api.demo import demo as demo
    from cabwatch.api.distilling import distill as distill
    from cabwatch.api.entering import challenge as challenge
    from cabwatch.api.evaluating import evaluate as evaluate
    from cabwatch.api.loading import load as load
    from cabwatch.api.predicting import predict as predict
    from cabwatch.api.referencing import reference as reference
    from cabwatch.api.sampling import sample as sample
    from cabwatch.api.scoring import evaluate_videos as evaluate_videos
    from cabwatch.api.training import train as train
    from cabwatch.api.watching import WatchSettings as WatchSettings
    from cabwatch.api.watching import watch as watch
    from cabwatch.data.inspection import inspect as inspect
    from cabwatch.data.reading import read_dataset as read_dataset
    from cabwatch.errors import InputError as InputError
    from cabwatch.fleet.recording import record as record
    from cabwatch.methods.settings import BaselineSettings as BaselineSettings
    from cabwatch.methods.settings import CDiraSettings as CDiraSettings
    from cabwatch.methods.settings import KiD3Settings as KiD3Settings
    from cabwatch.methods.settings import ReSvmSettings as ReSvmSettings
    from cabwatch.monitor.events import Event as Event
    from cabwatch.monitor.events import read_events as read_events
    from cabwatch.monitor.monitor import Monitor as Monitor
    from cabwatch.monitor.settings import AlertSettings as AlertSettings
    from cabwatch.runtime.recognizer import Prediction as Prediction
    from cabwatch.runtime.recognizer import Recognizer as Recognizer
    from cabwatch.studies.presets import Preset as Preset
    from cabwatch.studies.running import study as study
    from cabwatch.synthesis.pqdaf.settings import GeneratorSettings as GeneratorSettings
    from cabwatch.synthesis.pqdaf.settings import Sampling as Sampling

# Imported on first use, so that `--help` is quick and each job loads only its own libraries.
_HOMES = {
    "AlertSettings": "monitor.settings",
    "BaselineSettings": "methods.settings",
    "CDiraSettings": "methods.settings",
    "Event": "monitor.events",
    "GeneratorSettings": "synthesis.pqdaf.settings",
    "InputError": "errors",
    "KiD3Settings": "methods.settings",
    "Monitor": "monitor.monitor",
    "Prediction": "runtime.recognizer",
    "Preset": "studies.presets",
    "ReSvmSettings": "methods.settings",
    "Recognizer": "runtime.recognizer",
    "Sampling": "synthesis.pqdaf.settings",
    "WatchSettings": "api.watching",
    "adapt": "api.adapting",
    "augment": "api.augmenting",
    "bench": "api.benchmarking",
    "challenge": "api.entering",
    "demo": "api.demo",
    "distill": "api.distilling",
    "evaluate": "api.evaluating",
    "evaluate_videos": "api.scoring",
    "inspect": "data.inspection",
    "load": "api.loading",
    "predict": "api.predicting",
    "read_dataset": "data.reading",
    "read_events": "monitor.events",
    "record": "fleet.recording",
    "reference": "api.referencing",
    "sample": "api.sampling",
    "study": "studies.running",
    "train": "api.training",
    "watch": "api.watching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cabwatch' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cabwatch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
