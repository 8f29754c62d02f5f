"""Makes web text safe to put in a chat message.

A trainer joins a row's messages into one string, and only then looks in it for special tokens. So
`<image>`, `<|im_end|>` or `[INST]` in a caption would take a photo's place or end a turn.
"""

# Some tokenizers turn the wide and small brackets into plain ones.
_BRACKETS = str.maketrans("<＜﹤>＞﹥[［﹇]］﹈", "‹‹‹›››((()))")


def as_chat_text(text: str) -> str:
    """On one line, and without the brackets that special tokens are written in."""
    return " ".join(text.translate(_BRACKETS).split())
