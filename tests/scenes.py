"""A skeleton to arrange by hand, and small stand-ins for the pretrained parts."""

import json

import numpy as np
import onnx.parser
from onnx import numpy_helper

from cabwatch.inference.manifest import DWPOSE
from cabwatch.perception.scene import KEYPOINTS, Keypoint

SIZE = (480, 640)
_SEATED = {
    **{"nose": (0.40, 0.25), "eye": (0.38, 0.21), "ear": (0.30, 0.23), "lip": (0.38, 0.30)},
    **{"shoulder": (0.28, 0.45), "elbow": (0.42, 0.62), "hip": (0.30, 0.95)},
    **dict.fromkeys(("wrist", "pinky", "index", "thumb"), (0.58, 0.52)),
}


def seated(right_hand=None):
    """Seen from the side, with both hands on the wheel unless the right one is placed."""
    skeleton = {name: Keypoint(*_SEATED[name.split("_")[-1]], 0.9) for name in KEYPOINTS}
    skeleton["left_ear"] = Keypoint(0.36, 0.22, 0.5)
    for part in ("wrist", "pinky", "index", "thumb") if right_hand else ():
        skeleton[f"right_{part}"] = Keypoint(*right_hand, 0.9)
    return skeleton


class Seated:
    """Finds that skeleton in any frame but a dark one."""

    key, calls = "seated", 0

    def __call__(self, pixels):
        Seated.calls += 1
        return np.array(list(seated((0.3, 0.25)).values())) if pixels.mean() > 20 else None


def write_triplets(folder):
    """Each drawn frame's triplet gives its class away."""
    for image in folder.rglob("*.jpg"):
        triplets = [["Man", "busy with", image.parent.name]]
        image.with_suffix(".triplets.json").write_text(json.dumps(triplets))


def save_detector(folder):
    """A tiny DETR with random weights."""
    import torch
    from transformers import DetrConfig, DetrForObjectDetection, DetrImageProcessor, ResNetConfig

    torch.manual_seed(0)
    trunk = ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], out_features=["stage1"])
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    labels = dict(enumerate(["person", "cell phone"]))
    model = DetrForObjectDetection(
        DetrConfig(backbone_config=trunk, d_model=16, num_queries=6, id2label=labels, **sizes)
    )
    with torch.no_grad():
        model.model.query_position_embeddings.weight.normal_(0, 30)
        model.class_labels_classifier.bias.copy_(torch.tensor([0.0, 1.5, 0.0]))
    model.save_pretrained(folder)
    DetrImageProcessor(size={"shortest_edge": 48, "longest_edge": 64}).save_pretrained(folder)
    return folder


def constant_graph(path, size, **outputs):
    shapes = ", ".join(f"float{list(value.shape)} {name}" for name, value in outputs.items())
    nodes = " ".join(f"{name} = Identity (fixed_{name})" for name in outputs)
    header = f'<ir_version: 9, opset_import: ["" : 18]> fixed (float[1, 3, {size}] input)'
    model = onnx.parser.parse_model(f"{header} => ({shapes}) {{ {nodes} }}")
    for name, value in outputs.items():
        tensor = numpy_helper.from_array(value.astype(np.float32), f"fixed_{name}")
        model.graph.initializer.append(tensor)
    onnx.save(model, path)


def save_dwpose(folder):
    """Graphs of its shapes, which always find the same two people and keypoints."""
    people, body = (folder / name for name in DWPOSE)
    boxes = np.zeros((1, 8400, 85))
    boxes[0, 0, :6] = [70, 30, np.log(5), np.log(10), 1, 1]  # In cells of 8 pixels.
    boxes[0, 1, :6] = [19, 30, np.log(24), np.log(32), 0.9, 0.9]
    constant_graph(people, "640, 640", output=boxes)
    across, down = np.zeros((1, 133, 576)), np.zeros((1, 133, 768))
    across[..., 288], down[..., 384] = 0.5, 0.5
    down[0, 10, 768 - 77] = across[0, 10, 288] = 0.8  # COCO's right wrist, on the box's foot.
    constant_graph(body, "384, 288", simcc_x=across, simcc_y=down)
    return people, body
