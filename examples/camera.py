"""Watch a camera with a model folder: python examples/camera.py MODEL [CAMERA]"""

import sys
import time

import cv2

import cabwatch

folder, source = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "0"
model = cabwatch.load(folder, threads=1)
monitor = cabwatch.Monitor(model)
camera = cv2.VideoCapture(int(source) if source.isdigit() else source)

due = 0.0
while camera.grab():
    t = time.monotonic() if source.isdigit() else camera.get(cv2.CAP_PROP_POS_MSEC) / 1000
    if t < due:
        continue  # Every frame is grabbed, so that none waits, but few are converted.
    due = (int(t * model.rate) + 1) / model.rate
    for event in monitor.update(camera.retrieve()[1], t, pixel_format="bgr"):
        if event.ongoing:
            print(f"{event.start:.1f} s: {event.kind} {event.label}", flush=True)
sys.exit(f"Camera {source} gives no more frames.")
