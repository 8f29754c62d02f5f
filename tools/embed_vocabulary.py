"""Bring the shipped embeddings of the labels and safety sentences up to date.

Run it after changing prompts.py, its text files or the default model. Only new sentences are
embedded: delete sentences.npz first to embed them all, which takes a few minutes.
"""

from imgsum.models.hub import model_files
from imgsum.models.siglip import stored
from imgsum.models.siglip.model import Siglip
from imgsum.models.siglip.prompts import built_in_sentences
from imgsum.schemas.settings.vision import VisionSettings


def main() -> None:
    settings = VisionSettings()
    model = Siglip(model_files(settings.model).folder, settings)
    sentences = built_in_sentences()
    known = stored.load(stored.SHIPPED, model.text_fingerprint)
    new = [sentence for sentence in sentences if sentence not in known]
    known |= stored.embed_with_progress(new, model.embed_sentences)
    stored.save(stored.SHIPPED, model.text_fingerprint, {s: known[s] for s in sentences})
    print(f"{stored.SHIPPED}: {len(sentences)} sentences, {len(new)} of them new")


if __name__ == "__main__":
    main()
