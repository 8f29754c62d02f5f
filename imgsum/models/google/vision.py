"""Labels and SafeSearch from the Vision API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO

from google.cloud import vision_v1 as api
from grpc import StatusCode as Code
from PIL import Image, ImageOps
from tenacity import RetryError, retry_if_result

from imgsum.models.google.meters import PHOTOS_A_REQUEST
from imgsum.models.google.service import TRANSIENT, Service, UnansweredError
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.google import LIKELIHOODS
from imgsum.schemas.vision import LABELS_PER_PHOTO, PhotoFacts

_REQUEST_BYTES = 7_000_000
_CODES = {code.value[0]: code for code in Code}
_FEATURES = [
    api.Feature(type_=api.Feature.Type.LABEL_DETECTION, max_results=LABELS_PER_PHOTO),
    api.Feature(type_=api.Feature.Type.SAFE_SEARCH_DETECTION),
]


class GoogleVision(Service):
    name = "Vision"

    def __init__(self, settings: Settings) -> None:
        super().__init__(api.ImageAnnotatorClient, settings.google.vision_endpoint, settings.google)

    def check(self) -> None:
        self.check_with(self.client.batch_annotate_images, api.BatchAnnotateImagesRequest())

    def annotate(self, photos: Sequence[bytes]) -> list[PhotoFacts]:
        facts, small = {}, {}
        for at, photo in enumerate(photos):
            try:
                small[at] = _scaled_down(photo, self.settings.photo_side)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                facts[at] = PhotoFacts(error=f"unreadable: {type(error).__name__}")
        for batch in _batches(small):
            facts |= self._annotations(batch)
        return [facts[at] for at in range(len(photos))]

    def _annotations(self, batch: dict[int, bytes]) -> dict[int, PhotoFacts]:
        """Errors come photo by photo inside a good reply, and only those photos are sent again."""
        facts: dict[int, PhotoFacts] = {}
        pending = dict(batch)

        def send_pending() -> int:
            for at, reply in self._send(pending).items():
                facts[at] = _facts(reply)
                if _code(reply) not in TRANSIENT:
                    del pending[at]
            return len(pending)

        try:
            with suppress(RetryError):  # a photo that keeps failing has its last error in `facts`
                self.retrying(retry_if_result(bool))(send_pending)
        except (UnansweredError, ImgsumError) as failure:
            # After a first reply, even a refusal must not lose the annotations paid for.
            if isinstance(failure, ImgsumError) and not facts:
                raise
            facts |= dict.fromkeys(pending, PhotoFacts(error=str(failure)))
        return facts

    def _send(self, batch: dict[int, bytes]) -> dict[int, api.AnnotateImageResponse]:
        request = api.BatchAnnotateImagesRequest(
            requests=[
                {"image": {"content": jpeg}, "features": _FEATURES} for jpeg in batch.values()
            ]
        )
        replies = self.call(self.client.batch_annotate_images, request, len(batch)).responses
        if len(replies) != len(batch):
            raise UnansweredError(Code.INTERNAL, f"{len(replies)} answers to {len(batch)} photos")
        if all(_code(reply) is Code.PERMISSION_DENIED for reply in replies):
            raise self.refusal(_failure(replies[0]))
        return dict(zip(batch, replies, strict=True))


def _scaled_down(photo: bytes, side: int) -> bytes:
    with Image.open(BytesIO(photo)) as image:
        image.thumbnail((side, side))
        small = BytesIO()
        upright = ImageOps.exif_transpose(image)
        # A stored photo's EXIF holds only its creator and copyright notice, which go with a copy.
        upright.convert("RGB").save(small, "JPEG", quality=85, exif=upright.getexif())
    return small.getvalue()


def _batches(photos: dict[int, bytes]) -> Iterator[dict[int, bytes]]:
    batch: dict[int, bytes] = {}
    for at, photo in photos.items():
        size = sum(map(len, batch.values())) + len(photo)
        if batch and (len(batch) == PHOTOS_A_REQUEST or size > _REQUEST_BYTES):
            yield batch
            batch = {}
        batch[at] = photo
    if batch:
        yield batch


def _code(reply: api.AnnotateImageResponse) -> Code:
    return _CODES.get(reply.error.code, Code.UNKNOWN)


def _failure(reply: api.AnnotateImageResponse) -> UnansweredError:
    return UnansweredError(_code(reply), reply.error.message)


def _facts(reply: api.AnnotateImageResponse) -> PhotoFacts:
    if reply.error.code:
        return PhotoFacts(error=str(_failure(reply)))
    # Not `racy`, which fires on swimwear.
    unsafe = LIKELIHOODS.get(getattr(reply.safe_search_annotation.adult, "name", "").lower())
    if unsafe is None:
        return PhotoFacts(error="SafeSearch gave no verdict")
    labels = sorted(reply.label_annotations, key=lambda label: -label.score)
    return PhotoFacts(
        labels=[label.description.lower() for label in labels],
        label_scores=[label.score for label in labels],
        unsafe=unsafe,
    )
