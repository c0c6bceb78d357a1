"""Processes on this machine, and a Ray cluster of two nodes on loopback."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile

import pytest
from fleets import alerts, drive, events, ranking, wait_for, writer_of

import cabwatch
from cabwatch.fleet import cluster

pytestmark = pytest.mark.xdist_group("workers")
ALERTS = {"a": 12, "b": 13, "c": 1}


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    for name, count in ALERTS.items():
        drive(folder / f"{name}.mp4", count)
    return folder


@pytest.fixture(scope="module")
def alone(card, colours, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    cabwatch.record(card, colours, out, cabwatch.WatchSettings(threads=1))
    return events(out)


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("RAY_TMPDIR", folder)
        cluster.import_ray(loopback=True)
        from ray.cluster_utils import Cluster

        nodes = Cluster(shutdown_at_exit=False)
        try:
            with cluster.no_reporting():
                for _ in range(2):
                    nodes.add_node(num_cpus=1, object_store_memory=80_000_000)
            assert nodes.address.startswith("127.")
            yield nodes.address
        finally:
            nodes.shutdown()


@pytest.fixture
def start(card, colours, tmp_path):
    def start(*more, **options):
        command = ["watch", card, "--model", colours, "--out", tmp_path, "--json", *more]
        command = [sys.executable, "-m", "cabwatch", *map(str, command)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, text=True, **pipes, **options)

    return start


@pytest.mark.parametrize("on_ray", [False, True], ids=["cores", "ray"])
def test_a_killed_worker_loses_nothing_and_repeats_no_event(
    start, alone, tmp_path, request, on_ray
):
    command = start(*("--ray", request.getfixturevalue("address")) if on_ray else ("--threads", 2))
    worker = wait_for(lambda: command.poll() is not None or writer_of(tmp_path))
    assert worker is not True, command.stderr.read()
    assert worker.pid != command.pid
    worker.kill()
    printed, remarks = command.communicate()
    assert command.returncode == 0, remarks
    assert (events(tmp_path), alerts(tmp_path)) == (alone, ALERTS)
    lines = [event.to_json() for own in alone.values() for event in own]
    assert sorted(printed.splitlines()) == sorted(lines)


def test_the_cluster_needs_its_token(start, address):
    command = start("--ray", address, env=os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex()})
    assert "RAY_AUTH_TOKEN" in command.communicate()[1]
    assert command.returncode == 1


def test_a_drive_that_kills_every_worker_is_time_not_seen(start, tmp_path):
    command, killed = start("--threads", 2), set()
    while len(killed) < 3:
        worker = wait_for(lambda: writer_of(tmp_path / "b"))
        worker.kill()
        killed.add(worker.pid)
    assert "its worker died 3 times" in command.communicate()[1]
    assert (command.returncode, alerts(tmp_path)) == (1, ALERTS | {"b": 0})
    assert ranking(tmp_path, "drive")["b"]["not_seen_s"] == "260.0"


def test_ctrl_c_stops_the_workers_and_a_rerun_finishes(start, card, colours, alone, tmp_path):
    command = start("--threads", 2, start_new_session=True)
    wait_for(lambda: writer_of(tmp_path))
    os.killpg(command.pid, signal.SIGINT)
    assert "Traceback" not in command.communicate()[1]
    assert command.returncode == 130
    assert not json.loads(next(tmp_path.glob("*/drive.json")).read_text())["complete"]
    cabwatch.record(card, colours, tmp_path, cabwatch.WatchSettings(threads=1))
    assert events(tmp_path) == alone
