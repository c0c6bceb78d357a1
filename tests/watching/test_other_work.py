"""One run, one file or one camera does not harm another."""

import http.server
import re
import shutil
import signal
import ssl
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest
from cameras import Mjpeg, Rtsp, serving
from fleets import alerts
from footage import ColourReader, film, frames, spans_of, write

import cabwatch
from cabwatch.media.live import camera_names, connect, has_end

CALL = [("safe", 2), ("phone_right", 5), ("safe", 2)]
ONE = cabwatch.WatchSettings(threads=1)


@pytest.mark.parametrize("name", ["a.ts", "20270104_080000.mp4"], ids=["appended", "rewritten"])
def test_a_file_that_has_grown_replaces_its_earlier_self(colours, tmp_path, name):
    whole, out = film(tmp_path / name, CALL * 2, 5), tmp_path / "out"
    part = film(tmp_path / "card" / name, CALL, 5)
    if name == "a.ts":
        part.write_bytes(whole.read_bytes()[: whole.stat().st_size // 188 * 6 // 10 * 188])
    assert cabwatch.record(part.parent, colours, out, ONE)[0].alerts == 1
    whole.copy(part)
    (done,) = cabwatch.record(part.parent, colours, out, ONE)
    assert (done.folder, done.alerts, done.skipped) == (out, 2, False)


def test_a_repeat_of_footage_that_is_gone_counts_once(colours, tmp_path):
    first = film(tmp_path / "card/v/20270104_080000_NI.mp4", CALL, 5)
    for _ in range(3):
        cabwatch.record(tmp_path / "card", colours, tmp_path / "out", ONE, pattern="{vehicle}/*")
        assert alerts(tmp_path / "out", "vehicle") == {"v": 1}
        first.unlink(missing_ok=True)
        film(tmp_path / "card/v/RO/20270104_080000_EI.mp4", CALL[:2], 5)


def test_evaluate_does_not_replace_a_drives_report(colours, tmp_path):
    cabwatch.record(film(tmp_path / "a.mp4", CALL, 5), colours, tmp_path / "out", ONE)
    for evaluate in (cabwatch.evaluate, cabwatch.evaluate_videos):
        with pytest.raises(cabwatch.InputError, match="results of another command"):
            evaluate(colours, tmp_path, tmp_path / "out")


def test_our_own_pictures_are_not_footage_and_mirrored_samples_name_the_real_hand(
    colours, tmp_path
):
    video = film(tmp_path / "card/a.mp4", [("phone_right", 4)], 5)
    cabwatch.record(video, colours, video.parent / "results", ONE)
    counts = [cabwatch.sample(video.parent, video.parent / n, colours, threads=1) for n in "xy"]
    assert counts[0] == counts[1] == {"phone_right": 8, "safe": 0, "phone_left": 0}
    flipped = write(tmp_path / "b.mp4", ((t, f[:, ::-1]) for t, f in frames([("phone_right", 4)])))
    assert cabwatch.sample(flipped, tmp_path / "z", colours, mirror=True)["phone_left"] == 8


def test_sigterm_leaves_no_pictures_behind(colours, tmp_path):
    program = (
        "import os, signal, cabwatch.training.sample as sample\n"
        "sample.label_footage = lambda *_, **__: os.kill(os.getpid(), signal.SIGTERM)\n"
        "from cabwatch.cli import main; main()"
    )
    video = film(tmp_path / "a.mp4", CALL, 5)
    arguments = ["sample", video, "--model", colours, "--out", tmp_path / "out"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [video])


def test_channels_of_one_recorder_have_names_of_their_own():
    queries = ("channel=1&pwd=12", "channel=2", "key=a", "key=b")
    names = camera_names([f"rtsp://me:12@cab.example/live?{query}" for query in queries])
    ends = [name.removeprefix("rtsp://cab.example/live") for name in names]
    assert ends == ["?channel=1", "?channel=2", "", "-2"]


def test_a_camera_that_is_off_at_the_start_is_named_and_tried_again(tmp_path, caplog):
    class Late(Mjpeg):
        def serve(self):
            if "tried again" in caplog.text:
                super().serve()

    settings = cabwatch.WatchSettings(duration=2)
    with serving(Late, [("safe", 30)]) as server:
        sources = [server.url, film(tmp_path / "a.mp4", CALL[:1], 5)]
        done = cabwatch.record(sources, ColourReader(), tmp_path / "out", settings)
    assert [(bool(one.summary.frames), one.summary.problems) for one in done] == [(True, ())] * 2


class Files(http.server.SimpleHTTPRequestHandler):
    """It serves no ranges. `cut` sends half of what it promises, and `live` promises nothing."""

    def send_header(self, name, value):
        if not (name == "Content-Length" and "live" in self.path):
            super().send_header(name, value)

    def copyfile(self, source, out):
        content = source.read()
        out.write(content[: len(content) * 2 // 3] if "cut" in self.path else content)


def test_a_url_ends_only_if_it_is_of_a_finished_file(tmp_path, caplog):
    film(tmp_path / "cab.ts", CALL, 5)
    film(tmp_path / "cab-live.mp4", CALL, 5, movflags="frag_keyframe+empty_moov")
    film(tmp_path / "cab-cut.mp4", CALL * 3, 5, movflags="faststart")
    with serving(partial(Files, directory=tmp_path)) as server:
        for name, ends in ((".ts", True), ("-live.mp4", False)):
            with connect(server.url + name) as video:
                assert has_end(video) == ends
        events = list(cabwatch.watch(f"{server.url}-cut.mp4", ColourReader()))
    assert [(label, end) for label, _, end in spans_of(events, "cannot_see")] == [("no_signal", 27)]
    assert "cut off" in caplog.text


def test_an_rtsp_server_that_refuses_tcp_is_asked_for_udp():
    asked = []

    class UdpOnly(Rtsp):
        def request_head(self):
            while (head := super().request_head()).startswith("SETUP"):
                asked.append("TCP" in head)
                sequence = re.search(r"CSeq: *(\d+)", head)[1]
                self.wfile.write(f"RTSP/1.0 461 Unsupported\r\nCSeq: {sequence}\r\n\r\n".encode())
            return head

    with serving(UdpOnly) as server, pytest.raises(cabwatch.InputError):
        connect(server.url)
    assert asked[:2] == [True, False]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_https_is_verified_against_the_certificates_that_the_user_names(tmp_path, monkeypatch):
    film(tmp_path / "cab.ts", CALL, 5)
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    subprocess.run(
        ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def handler(socket, *others):
        with suppress(OSError), context.wrap_socket(socket, server_side=True) as secure:
            Files(secure, *others, directory=tmp_path)

    with serving(handler) as server:
        url = f"{server.url.replace('http', 'https')}.ts"
        with pytest.raises(cabwatch.InputError, match="SSL_CERT_FILE"):
            connect(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        with connect(url) as video:
            assert next(video.pictures()).size == (96, 128)
