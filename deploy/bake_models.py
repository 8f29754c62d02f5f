"""Uses each local model once, so that all that it downloads or converts is in the image.

python deploy/bake_models.py [CONFIG.toml]
"""

import io
import sys

from PIL import Image

from imgsum.api import as_settings
from imgsum.models.backends import language_backend, tagger_backend, vision_backend


def main(config: str | None = None) -> None:
    settings = as_settings(config)
    language, vision = language_backend(settings), vision_backend(settings)
    tagger_backend(settings).open()
    if not language.meter:
        language.open().annotate(["Boots by Acme"])
    photo = io.BytesIO()
    Image.new("RGB", (200, 200)).save(photo, "JPEG")
    vision.open().annotate([photo.getvalue()])
    vision.open().embed_texts(["a word that is no label"])
    print(language.identity, vision.identity, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
