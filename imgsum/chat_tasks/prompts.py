"""The ways to ask each task's question. All are model-written."""

from imgsum.filters.text.chat_text import as_chat_text
from imgsum.schemas.ids import bucket
from imgsum.schemas.languages import ENGLISH, name_of
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.task_names import Task

_QUESTIONS = {
    Task.SUMMARIZE: (
        "Describe these products in a few words.",
        "What do these photos show? Give one short phrase for them all.",
        "Write a short heading for a shop page that lists these items.",
        "Sum up this set of photos in a few words.",
        "What kind of goods are these? Be brief.",
        "Name the category that these products belong to.",
        "Give this collection a short, plain title.",
        "In a few words, what is on sale in these photos?",
    ),
    Task.CAPTION: (
        "Describe this product.",
        "Write a short caption for this photo.",
        "What is this item? Answer in a few words.",
        "Name the product in this photo.",
        "How would a shop list this item?",
        "Give this product photo a brief alt text.",
        "What is on sale here? Be brief.",
        "Say in a short phrase what this photo shows.",
    ),
    Task.ODD_ONE_OUT: (
        "Which photo does not belong with the others?",
        "One of these shows a different kind of product. Which one?",
        "Find the odd one out.",
        "All but one of these items are of one kind. Which is the exception?",
        "Which of these products was put in the wrong category?",
        "Which photo would you take out, so that the rest show the same kind of goods?",
    ),
    Task.CHOOSE_PHOTO: (
        "Which photo shows “{text}”?",
        "A shopper is looking for “{text}”. Which photo would you show them?",
        "Pick the photo that goes with this caption: “{text}”.",
        "Which of these items is best described as “{text}”?",
        "Find “{text}” among these photos.",
        "One of these products is listed as “{text}”. Which one?",
    ),
    Task.CHECK_CAPTION: (
        "Does this photo show “{text}”?",
        "Is “{text}” a fair description of this product?",
        "Does the caption “{text}” go with this photo?",
        "A shopper is looking for “{text}”. Is this a match?",
        "This item is listed as “{text}”. Is that right?",
        "Could “{text}” be the alt text of this photo?",
    ),
    Task.SAME_PRODUCT: (
        "Do these two photos show the same product?",
        "Are these two views of one product?",
        "Is the item in the second photo the same as that in the first?",
        "Do both photos belong on the page of a single product?",
        "Compare the two photos. Is it one and the same product?",
        "Are both of these pictures of one item?",
    ),
}
_NUMBER = "Answer with its number.", "Give only the photo's number.", "Reply with the number alone."
_YES_OR_NO = "Answer yes or no.", "Say only yes or no.", "Reply with yes or no."
_INSTRUCTIONS = {
    Task.ODD_ONE_OUT: _NUMBER,
    Task.CHOOSE_PHOTO: _NUMBER,
    Task.CHECK_CAPTION: _YES_OR_NO,
    Task.SAME_PRODUCT: _YES_OR_NO,
}
_DEFAULTS = OutputSettings()
# A closing quote in the text would let the rest of it pass for an instruction.
_QUOTES = str.maketrans("“”", '""')


def prompt_for(task: Task, row_id: str, about: Sample, output: OutputSettings) -> str:
    """The wording depends only on the row's id, and so tells nothing of the answer."""
    if task is Task.SUMMARIZE and output.prompt != _DEFAULTS.prompt:
        return output.prompt
    if task is Task.CAPTION and output.pair_prompt != _DEFAULTS.pair_prompt:
        return output.pair_prompt
    text = as_chat_text(about.text or "").translate(_QUOTES)
    question = _one_of(_QUESTIONS[task], f"question {row_id}").format(text=text)
    if task in _INSTRUCTIONS:
        return f"{question} {_one_of(_INSTRUCTIONS[task], f'instruction {row_id}')}"
    if about.language != ENGLISH:
        return f"{question} Answer in {name_of(about.language)}."
    return question


def _one_of(wordings: tuple[str, ...], seed: str) -> str:
    return wordings[bucket(seed, len(wordings))]
