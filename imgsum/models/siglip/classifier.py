"""Safety from an image classifier of the user's choice."""

from collections.abc import Sequence

import torch
from transformers import AutoImageProcessor, AutoModelForImageClassification
from transformers.utils import logging

from imgsum.models.hub import model_files
from imgsum.models.siglip.pixels import square
from imgsum.schemas.errors import UsageError

_SIDE = 512  # no less than common classifiers read


class SafetyClassifier:
    def __init__(self, model: str, unsafe_labels: Sequence[str], device: torch.device) -> None:
        folder = model_files(model).folder
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._prepare = AutoImageProcessor.from_pretrained(folder, backend="pil")
            self._model, loading = AutoModelForImageClassification.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().splitlines()[0]
            raise UsageError(f"safety.classifier: cannot load {model!r}: {cause}") from None
        if loading["missing_keys"]:  # transformers would fill these at random
            raise UsageError(f"safety.classifier: {model!r} is not trained to classify images")
        self._model.to(device)
        classes = self._model.config.id2label
        wanted = {label.lower() for label in unsafe_labels}
        self._unsafe = [index for index, name in classes.items() if name.lower() in wanted]
        if not self._unsafe:
            some = ", ".join(list(classes.values())[:10])
            raise UsageError(f"safety.unsafe_labels names no class of {model!r}, which has: {some}")

    @torch.inference_mode()
    def __call__(self, photos: Sequence[bytes]) -> list[float]:
        # Squeezed first: a processor that crops would hide the ends of a long photo.
        images = [square(photo, _SIDE) for photo in photos]
        inputs = self._prepare(images, return_tensors="pt").to(self._model.device)
        logits = self._model(**inputs).logits
        if self._model.config.problem_type == "multi_label_classification" or logits.shape[1] == 1:
            unsafe = logits[:, self._unsafe].sigmoid().amax(1)
        else:
            unsafe = logits.softmax(1)[:, self._unsafe].sum(1).clamp_max(1)
        return [float(score) for score in unsafe]
