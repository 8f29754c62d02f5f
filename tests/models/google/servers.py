"""Natural Language and Vision on loopback, over gRPC, with their documented limits.

A photo shows what its copyright notice says. `faults` holds the next requests' errors, and
`photo_faults` those of the photos that show something.
"""

import io
import re
import threading
import time
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.cloud import language_v2 as language
from google.cloud import vision_v1 as vision
from PIL import ExifTags, Image

from imgsum.api import as_settings

Code = grpc.StatusCode
NAMES = ("Acme", "Zoë Lane")
TOPICS = {
    "sofas": "/Home & Garden/Home Furnishings/Sofas & Armchairs",
    "tickets": "/Travel & Transportation/Transportation/Air Travel",
}
ADULT = {"explicit": "VERY_LIKELY", "lingerie": "POSSIBLE", "blank": "UNKNOWN"}
CODECS = {"UTF8": ("utf-8", 1), "UTF16": ("utf-16-le", 2), "UTF32": ("utf-32-le", 4)}
DISABLED = "The API has not been used in project 1 before or it is disabled.\nEnable it and retry."


class Google:
    def __init__(self):
        self.billed = defaultdict(list)
        """By feature: the texts, or the photos' notices, that were answered."""
        self.requests, self.sizes = [], []
        self.faults, self.photo_faults = deque(), defaultdict(deque)
        self.enabled, self.budget = True, None
        """After `budget` more answers the project is refused."""
        self.recovered, self.on_request = False, lambda: None
        self._turn = threading.Lock()

    def __enter__(self):
        self._server = grpc.server(
            ThreadPoolExecutor(8), options=[("grpc.max_receive_message_length", 8_000_000)]
        )
        language_methods = {
            "AnnotateText": self._method(self._annotate, language, "AnnotateText"),
            "ClassifyText": self._method(self._classify, language, "ClassifyText"),
        }
        labels = {"BatchAnnotateImages": self._method(self._label, vision, "BatchAnnotateImages")}
        service = grpc.method_handlers_generic_handler
        self._server.add_generic_rpc_handlers(
            [
                service("google.cloud.language.v2.LanguageService", language_methods),
                service("google.cloud.vision.v1.ImageAnnotator", labels),
            ]
        )
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()
        return self

    def __exit__(self, *error):
        self._server.stop(0).wait()

    def settings(self, *, language="google", vision="google", sections=None, **google):
        endpoint = f"http://{self.address}"
        quick = {"backoff": 0.001, "texts_a_minute": 1e6, "photos_a_minute": 1e6}
        near = {"language_endpoint": endpoint, "vision_endpoint": endpoint}
        backends = {"language": {"backend": language}, "vision": {"backend": vision}}
        return as_settings(backends | {"google": quick | near | google} | (sections or {}))

    def _method(self, answer, api, name):
        response = getattr(api, f"{name}Response")

        def handle(request, context):
            with self._turn:
                self.requests.append(time.monotonic())
                self.on_request()
                if not self.enabled or self.budget == 0:
                    context.abort(Code.PERMISSION_DENIED, DISABLED)
                if self.faults:
                    context.abort(self.faults.popleft(), "injected")
                reply = response(answer(request, context))
                self.budget = self.budget and self.budget - 1
                return reply

        read = getattr(api, f"{name}Request").deserialize
        return grpc.unary_unary_rpc_method_handler(handle, read, response.serialize)

    def _annotate(self, request, context):
        text = _content(request.document, context)
        if "Unanswerable" in text and not self.recovered:
            context.abort(Code.INTERNAL, "injected")
        self.billed["entities"].append(text)
        entities = [
            _entity(found, request.encoding_type.name)
            for found in re.finditer("|".join([*NAMES, r"\w+"]), text)
        ]
        scores = {"Toxic": 0.9, "Profanity": 0.8 if "Darn" in text else 0.01}
        return {
            "entities": entities if request.features.extract_entities else [],
            "moderation_categories": _categories(scores if request.features.moderate_text else {}),
        }

    def _classify(self, request, context):
        text = _content(request.document, context)
        if not text.strip():
            context.abort(Code.INVALID_ARGUMENT, "the document is empty")
        self.billed["categories"].append(text)
        topics = (topic for word, topic in TOPICS.items() if word in text.lower())
        return {"categories": _categories({next(topics, "/Shopping/Apparel/Other"): 0.8})}

    def _label(self, request, context):
        if not 1 <= len(request.requests) <= 16:
            context.abort(Code.INVALID_ARGUMENT, "a request takes 1 to 16 images")
        return {"responses": [self._photo(one) for one in request.requests]}

    def _photo(self, request):
        image = Image.open(io.BytesIO(request.image.content))
        notice = image.getexif().get(ExifTags.Base.Copyright, "unknown")
        shows = notice.partition("#")[0]
        self.sizes.append(image.size)
        if self.photo_faults[shows]:
            return {"error": {"code": self.photo_faults[shows].popleft().value[0], "message": "no"}}
        self.billed["labels"].append(notice)
        asked = {feature.type_.name for feature in request.features}
        assert asked == {"LABEL_DETECTION", "SAFE_SEARCH_DETECTION"}
        labels = {"Product": 0.5, shows.title().removesuffix("s"): 0.75}
        return {
            "label_annotations": [{"description": k, "score": v} for k, v in labels.items()],
            "safe_search_annotation": {"adult": ADULT.get(shows, "VERY_UNLIKELY"), "racy": 5},
        }


def _content(document, context):
    if not document.type_ or not 0 < len(document.content.encode()) <= 1_000_000:
        context.abort(Code.INVALID_ARGUMENT, "a document needs a type, and 1 to 1,000,000 bytes")
    if document.language_code not in ("en", "fr"):
        context.abort(Code.INVALID_ARGUMENT, f"unsupported: {document.language_code}")
    return document.content


def _entity(found, encoding):
    offset = -1
    if encoding in CODECS:
        codec, width = CODECS[encoding]
        offset = len(found.string[: found.start()].encode(codec)) // width
    is_name = found[0] in NAMES
    mention = {
        "text": {"content": found[0], "begin_offset": offset},
        "type_": "PROPER" if is_name else "COMMON",
        "probability": 0.75,
    }
    return {"type_": "ORGANIZATION" if is_name else "CONSUMER_GOOD", "mentions": [mention]}


def _categories(scores):
    return [{"name": name, "confidence": score} for name, score in scores.items()]
