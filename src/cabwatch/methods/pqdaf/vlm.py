"""The paper's scorer: a vision-language model that is asked for a number."""

import re
import unicodedata
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from cabwatch.cache import folder_key
from cabwatch.engine import devices
from cabwatch.errors import needs_weights
from cabwatch.media.images import read_image
from cabwatch.methods.pqdaf.scoring import PAPERS_THRESHOLD
from cabwatch.storage import digest

# The query and the prompts are the paper's (section III-C), word for word.
QUERY = (
    "How well does this image match the description: “{}”? Respond with a number between 0 and 1, "
    "where 1 means perfect match."
)
PROMPTS = {
    "safe": "The driver is driving normally with both hands on the steering wheel.",
    "text_right": "The driver is texting with the right hand while driving.",
    "phone_right": "The driver is holding a phone to the right ear while driving.",
    "text_left": "The driver is texting with the left hand while driving.",
    "phone_left": "The driver is holding a phone to the left ear while driving.",
    "radio": "The driver is adjusting the car's multimedia or infotainment system.",
    "drink": "The driver is drinking water while driving.",
    "reach_behind": "The driver is reaching toward the back seat to grab something.",
    "hair_makeup": "The driver is applying makeup while driving.",
    "talk_passenger": "The driver is talking to a passenger while driving.",
}
_MOST_TOKENS = 12


class VlmScorer:
    """Any transformers image-text-to-text model, as in the paper's Algorithm 1."""

    threshold: float | None = PAPERS_THRESHOLD

    def __init__(self, name: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        dtype = "auto" if devices.is_gpu() else "float32"
        with needs_weights(name):
            self._processor: Any = transformers.AutoProcessor.from_pretrained(name)
            model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype)
        self._model: Any = model.eval()
        weights = folder_key(name) or (name, getattr(model.config, "_commit_hash", None))
        self.key: str | None = digest(weights, dtype, QUERY, PROMPTS, _MOST_TOKENS)
        # Some cut a picture into 17 tiles, which adds nothing to so small a frame.
        self._processor.image_processor.do_image_splitting = False

    def __call__(self, image: Path, label: str) -> float | None:
        return as_score(self.answer(image, label))

    def answer(self, image: Path, label: str) -> str:
        prompt = PROMPTS.get(label, f"The driver's behaviour is: {label.replace('_', ' ')}.")
        content = [{"type": "image"}, {"type": "text", "text": QUERY.format(prompt)}]
        chat = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        picture = Image.fromarray(read_image(image))
        inputs = self._processor(text=chat, images=[picture], return_tensors="pt")
        generate = partial(
            self._model.to(devices.current()).generate, max_new_tokens=_MOST_TOKENS, do_sample=False
        )
        tokens = devices.on_device(generate, cpu_bf16=True)(**inputs)
        new = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(new, skip_special_tokens=True))


def as_score(answer: str) -> float | None:
    """A number from 0 to 1 that stands alone at the start, perhaps after `Score:`."""
    plain = unicodedata.normalize("NFKC", answer).strip()
    found = re.match(
        r"[*\s]*(?:\w+:[*\s]*)?(\d+(?:[.,]\d+)?|\.\d+)\**(?:$|[.,;](?:\s|$)|\s*\n)", plain
    )
    score = float(found[1].replace(",", ".")) if found else None
    return score if score is not None and score <= 1 else None
