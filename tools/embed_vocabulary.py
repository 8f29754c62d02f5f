"""Bring the shipped embeddings of the labels and safety sentences up to date.

Run it after changing prompts.py, its text files or a default model. Only new sentences are
embedded: delete the .npz files first to embed them all, which takes a few minutes.
"""

from imgsum.models.hub import model_files
from imgsum.models.siglip import stored
from imgsum.models.siglip.model import Siglip
from imgsum.models.siglip.prompts import built_in_sentences
from imgsum.schemas.settings.vision import MULTILINGUAL, VisionSettings


def update(settings: VisionSettings) -> None:
    model = Siglip(model_files(settings.model).folder, settings)
    sentences, path = built_in_sentences(), stored.shipped_path(model.text_fingerprint)
    known = stored.load(path, model.text_fingerprint)
    new = [sentence for sentence in sentences if sentence not in known]
    known |= stored.embed_with_progress(new, model.embed_sentences)
    stored.save(path, model.text_fingerprint, {s: known[s] for s in sentences})
    print(f"{path}: {len(sentences)} sentences, {len(new)} of them new")


if __name__ == "__main__":
    update(VisionSettings())
    update(VisionSettings(**MULTILINGUAL))
