"""Chooses the back ends that the settings name, and shares each among a process's threads."""

import hashlib
import pkgutil
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from imgsum.models.google import meters
from imgsum.models.llm.prompt import call_price, prompt_revision
from imgsum.models.meter import Meter
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.text import LanguageSettings
from imgsum.schemas.vision import EmbeddingModel

Identity = dict[str, str]

# The default of `language.model` in formats 1 and 2, which named the cache of a user's back end.
_FORMER_ENTITY_MODEL = "dslim/bert-base-NER"

_loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class Backend:
    """A back end not yet loaded, small enough to send to a worker."""

    role: str
    identity: Identity
    """Everything that affects its annotations, which are cached under this identity."""
    settings: Settings
    identify: Callable[[Settings], Identity]
    load: Callable[[Settings], Any]
    meter: Meter | None = None
    """For a service that is paid and limited by the call."""
    released: tuple[Identity, ...] = ()
    """The identities under which earlier formats cached the same annotations."""
    labelling: str = ""
    """A hash of the labels and prompts, for a back end that can `relabel` an embedding."""
    is_built_in: bool = False
    takes_requests: bool = False
    """Whether its `annotate` takes whole requests, and not only their texts or photos."""

    def open(self) -> Any:
        identity = tuple(self.identity.items())
        settings = type(self.settings), self.settings.model_dump_json()
        with _loading[self.role]:
            return _loaded(self.role, self.identify, self.load, identity, settings, self.labelling)


@lru_cache(maxsize=6)
def _loaded(
    role: str,
    identify: Callable[[Settings], Identity],
    load: Callable[[Settings], Any],
    identity: tuple[tuple[str, str], ...],
    stated: tuple[type[Settings], str],
    labelling: str,
) -> Any:
    settings = stated[0].model_validate_json(stated[1])
    if (here := identify(settings)) != dict(identity):
        raise ImgsumError(
            f"a worker's {role} model ({here}) is not the launcher's ({dict(identity)}): "
            "pin it in the settings as NAME@REVISION"
        )
    return load(settings)


def choose_backends(settings: Settings, reads_photos: bool) -> dict[str, Backend]:
    """By role: "tagger", "language", and if used "categories", "vision" and "google-vision"."""
    chosen = [tagger_backend(settings), language_backend(settings)]
    google = settings.google
    if settings.language.backend == "google" and google.categories:
        if not settings.pages.max_text_chars:
            raise UsageError(
                "pages.max_text_chars = 0 leaves no text to classify pages by: raise it, "
                "or empty google.categories"
            )
        meter = meters.categories_meter(google)
        categories = _backend("categories", settings, _categories_identity, _categories, meter)
        chosen.append(replace(categories, takes_requests=True))
    if reads_photos:
        chosen.append(_embedder(settings))
    if reads_photos and settings.vision.backend == "google":
        chosen.append(vision_backend(settings))
    return {backend.role: backend for backend in chosen}


def tagger_backend(settings: Settings) -> Backend:
    from imgsum.models.tagger.tagger import precision_of

    # Workers take the launcher's precision, so that one build never mixes two.
    own = settings.language.model_dump(include={"tagger", "batch_size"})
    pinned = LanguageSettings.model_validate(own | {"precision": precision_of(settings.language)})
    backend = _backend("tagger", Settings(language=pinned), _tagger_identity, _tagger)
    return replace(backend, is_built_in=True)


def language_backend(settings: Settings) -> Backend:
    if settings.language.backend == "local":
        own = Settings(language=settings.language)
        return _backend("language", own, _local_language_identity, _local_language)
    if settings.language.backend == "google":
        meter = meters.language_meter(settings.google)
        entities = _backend("language", settings, _entities_identity, _entities, meter)
        return replace(entities, takes_requests=True)
    if settings.language.is_llm:
        return _llm_backend(settings)
    factory = _factory("language.backend", settings.language.backend, "'local', 'llm', 'google'")
    backend = _backend("language", settings, _custom_language_identity, factory)
    if settings.language.model is None:
        return replace(backend, released=(backend.identity | {"model": _FORMER_ENTITY_MODEL},))
    return backend


def _llm_backend(settings: Settings) -> Backend:
    llm = settings.llm
    if not (llm.url and llm.model):
        raise UsageError("language.backend = 'llm' needs the settings llm.url and llm.model")
    rate, price = llm.requests_a_minute, partial(call_price, llm)
    meter = Meter(llm.model, "llm", llm, llm.batch_size, rate, price, limits_calls=True)
    backend = _backend("language", Settings(llm=llm), _llm_identity, _llm, meter)
    return replace(backend, takes_requests=True)


def vision_backend(settings: Settings) -> Backend:
    """The back end that labels photos and judges their safety."""
    if settings.vision.backend != "google":
        return _embedder(settings)
    meter = meters.vision_meter(settings.google)
    return _backend("google-vision", settings, _labels_identity, _labels, meter)


def _embedder(settings: Settings) -> Backend:
    """The back end that embeds photos. Google's gives no embeddings, so the local one does then."""
    if settings.vision.backend in ("local", "google"):
        from imgsum.models import local_vision

        settings = settings.with_vision_model()
        vision, safety = local_vision.with_precision(settings.vision), settings.safety
        return replace(
            _backend(
                "vision",
                Settings(vision=vision, safety=safety),
                _local_vision_identity,
                _local_vision,
            ),
            released=tuple(local_vision.released_identities(settings.vision, safety)),
            labelling=local_vision.labelling_identity(vision, safety),
            is_built_in=True,
        )
    factory = _factory("vision.backend", settings.vision.backend, "'local', 'google'")
    return _backend("vision", settings, _custom_vision_identity, factory)


def embedding_of(vision: Backend) -> EmbeddingModel:
    settings = vision.settings.vision
    if ":" in settings.backend:
        return EmbeddingModel(settings.backend, "", settings.input_size)
    from imgsum.models.siglip.identity import embedding_model

    return embedding_model(settings)


def embedder_like(model: EmbeddingModel | None, settings: Settings) -> Backend:
    """The back end for an export, whose new embeddings must be comparable with its stored ones."""
    backend = _embedder(settings)
    if model and backend.is_built_in and (here := embedding_of(backend)).revision != model.revision:
        raise UsageError(
            f"the dataset was embedded with {model.name}@{model.revision}, and this machine has "
            f"{here.revision}: changed rows cannot be checked without the dataset's model"
        )
    return backend


def _backend(
    role: str,
    settings: Settings,
    identify: Callable[[Settings], Identity],
    load: Callable[[Settings], Any],
    meter: Meter | None = None,
) -> Backend:
    return Backend(role, identify(settings), settings, identify, load, meter)


def _factory(key: str, name: str, built_in: str) -> Callable[[Settings], Any]:
    if ":" not in name:
        raise UsageError(f"{key} = {name!r}: should be {built_in} or 'module:factory'")
    try:
        return pkgutil.resolve_name(name)  # type: ignore[no-any-return]
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"{key} = {name!r}: {error}") from None


def _custom_language_identity(settings: Settings) -> Identity:
    return {"backend": settings.language.backend, "model": settings.language.model or ""}


def _custom_vision_identity(settings: Settings) -> Identity:
    return {"backend": settings.vision.backend, "model": settings.vision.model}


# Google's identities hold only what is sent: a threshold must never cost a second call.


def _entities_identity(settings: Settings) -> Identity:
    return {"backend": "google", "api": "language/v2", "features": "entities, moderation"}


def _categories_identity(settings: Settings) -> Identity:
    return {"backend": "google", "api": "language/v2", "features": "categories"}


def _labels_identity(settings: Settings) -> Identity:
    sent = {"features": "labels, SafeSearch", "photo_side": str(settings.google.photo_side)}
    return {"backend": "google", "api": "vision/v1", **sent}


def _entities(settings: Settings) -> Any:
    return _google("language:GoogleLanguage")(settings)


def _categories(settings: Settings) -> Any:
    return _google("language:GoogleCategories")(settings)


def _labels(settings: Settings) -> Any:
    return _google("vision:GoogleVision")(settings)


def _google(name: str) -> Any:
    try:
        return pkgutil.resolve_name(f"imgsum.models.google.{name}")
    except ImportError as error:
        raise UsageError(
            f"the Google back ends need an extra: pip install 'imgsum[google]' ({error})"
        ) from None


# The models' libraries take seconds to import, so each is imported by the call that needs it.


def _tagger_identity(settings: Settings) -> Identity:
    from imgsum.models.tagger.stored import StoredTagger, tagger_bytes

    StoredTagger.read(settings.language.tagger)  # Refuses a wrong file before the scan starts.
    content = hashlib.sha256(tagger_bytes(settings.language.tagger)).hexdigest()
    return {"model": content[:40], "precision": settings.language.precision}


def _tagger(settings: Settings) -> Any:
    from imgsum.models.tagger.tagger import Tagger

    return Tagger(settings.language)


def _local_language_identity(settings: Settings) -> Identity:
    from imgsum.models.local_language import language_identity

    return language_identity(settings.language)


def _local_language(settings: Settings) -> Any:
    from imgsum.models.local_language import LocalLanguage

    return LocalLanguage(settings.language)


def _llm_identity(settings: Settings) -> Identity:
    """The address is left out: it may hold credentials, and a server that moves is the same."""
    llm = settings.llm
    reasoning = {"reasoning_tokens": str(llm.reasoning_tokens)} if llm.reasoning_tokens else {}
    return {"backend": "llm", "model": llm.model or "", "prompt": prompt_revision(), **reasoning}


def _llm(settings: Settings) -> Any:
    from imgsum.models.llm.language import LanguageModel

    return LanguageModel(settings)


def _local_vision_identity(settings: Settings) -> Identity:
    from imgsum.models.siglip.identity import vision_identity

    return vision_identity(settings.vision, settings.safety)


def _local_vision(settings: Settings) -> Any:
    from imgsum.models.local_vision import LocalVision

    return LocalVision(settings.vision, settings.safety)
