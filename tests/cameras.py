"""Network cameras on loopback, which play a script in real time."""

import itertools
import re
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import footage

from cabwatch.media.images import encode_jpeg

FPS = 20


class _Camera(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            self.serve()

    def request_head(self):
        return "".join(line.decode() for line in itertools.takewhile(bytes.strip, self.rfile))

    def play(self):
        """Frames until the script ends or says `offline`. The script runs on between clients."""
        server = self.server
        server.began = server.began or time.monotonic()
        while (t := time.monotonic() - server.began) < sum(s for _, s in server.script):
            if (what := footage.showing(server.script, t)) == "offline":
                return
            yield t, server.draw(what, t)
            time.sleep(1 / FPS - (time.monotonic() - server.began) % (1 / FPS))


class Mjpeg(_Camera):
    scheme = "http"

    def serve(self):
        self.request_head()
        self.wfile.write(
            b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=cut\r\n\r\n"
        )
        for _, pixels in self.play():
            jpeg = encode_jpeg(pixels)
            head = f"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")


class Rtsp(_Camera):
    """H.264 over RTP, interleaved on the control connection (RFC 2326 and RFC 6184)."""

    scheme = "rtsp"
    _DESCRIPTION = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=cab\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
        "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
    )

    def serve(self):
        while head := self.request_head():
            body = self._DESCRIPTION if head.startswith("DESCRIBE") else ""
            sequence = re.search(r"CSeq: *(\d+)", head)[1]
            self.wfile.write(
                f"RTSP/1.0 200 OK\r\nCSeq: {sequence}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if head.startswith("PLAY"):
                return self._send()

    def _send(self):
        encoder, numbers = av.CodecContext.create("libx264", "w"), itertools.count()
        encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "slice-max-size": "1400"}
        encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 90_000)
        encoder.framerate = FPS
        for t, pixels in self.play():
            if not encoder.is_open:
                encoder.height, encoder.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = round(t * 90_000)
            for packet in encoder.encode(frame):
                units = re.split(b"\x00?\x00\x00\x01", bytes(packet))[1:]
                for unit in units:
                    kind = bytes([0x80, 96 | (0x80 if unit is units[-1] else 0)])
                    rtp = kind + next(numbers).to_bytes(2) + packet.pts.to_bytes(4) + b"cab1" + unit
                    self.wfile.write(b"$\x00" + len(rtp).to_bytes(2) + rtp)


@contextmanager
def serving(handler, script=(), draw=footage.frame):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.script, server.draw, server.began, server.daemon_threads = script, draw, None, True
        scheme = getattr(handler, "scheme", "http")
        server.url = f"{scheme}://admin:hunter2@127.0.0.1:{server.server_address[1]}/cab"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
