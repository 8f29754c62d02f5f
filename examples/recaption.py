"""A pair step that writes each caption anew with a local vision-language model.

python examples/recaption.py DATASET NEW
"""

import re
import sys

import imgsum

PROMPT = "Write a short caption for this photo of {}, with its color and material."
# The answer is begun for the model, which would otherwise repeat the shop's words or ramble.
ANSWER_START = " The image shows"


class Recaption(imgsum.PairStep):
    """Replaces each caption with what a vision-language model sees in the photo."""

    columns = {"shop_caption": (str, "The caption before the model wrote a new one")}
    max_record_seconds = 300

    def __init__(self, model="HuggingFaceTB/SmolVLM-256M-Instruct", max_tokens=32):
        self.model_name, self.max_tokens = model, max_tokens

    def setup(self):
        import torch
        from transformers import AutoModelForImageTextToText, AutoProcessor

        # Splitting a photo into tiles would take up to 17 times as long.
        self.processor = AutoProcessor.from_pretrained(self.model_name, do_image_splitting=False)
        model = AutoModelForImageTextToText.from_pretrained(self.model_name, dtype=torch.float32)
        self.model = model.to("cuda" if torch.cuda.is_available() else "cpu")

    def process(self, pair):
        # The model's own marks are written in angle brackets, and a shop's text must not make one.
        question = PROMPT.format(re.sub("[<>]", " ", pair.caption))
        content = [{"type": "image"}, {"type": "text", "text": question}]
        chat = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self.processor(text=chat + ANSWER_START, images=[pair.image], return_tensors="pt")
        tokens = self.model.generate(
            **inputs.to(self.model.device), max_new_tokens=self.max_tokens, do_sample=False
        )
        answer = self.processor.decode(
            tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        first_sentence = re.split(r"\.(?:\s|$)", answer)[0]
        return {"caption": first_sentence.lower(), "shop_caption": pair.caption}


if __name__ == "__main__":
    print(imgsum.export(sys.argv[1], sys.argv[2], steps=[Recaption()]).counts["pair"])
