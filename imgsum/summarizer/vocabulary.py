"""A WordPiece vocabulary learnt from the training text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from imgsum.summarizer.settings import TextSettings

_SPECIAL = ["[PAD]", "[START]", "[END]", "[UNK]"]
PAD, START, END, UNKNOWN = range(len(_SPECIAL))
_INSIDE_WORD = "##"


class Vocabulary:
    """Words are split at white space only, so "t-shirts" and "men's" come back as they went in."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self._tokenizer = _tokenizer(self.tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        # No lower-case text spells a special token.
        return list(self._tokenizer.encode(text.lower()).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids))

    def inside_word(self) -> list[int]:
        """The tokens that continue a word, and so cannot start a text."""
        return [i for i, token in enumerate(self.tokens) if token.startswith(_INSIDE_WORD)]


def learn_vocabulary(texts: Iterable[str], settings: TextSettings) -> Vocabulary:
    words = Counter(word for text in texts for word in text.lower().split())
    learnt = _word_pieces(words, settings)
    counts: Counter[str] = Counter()
    for word, count in words.items():
        for token in learnt.encode(word).tokens:
            counts[token] += count
    common = {token for token, count in counts.items() if count >= settings.min_count}
    return Vocabulary(_SPECIAL + sorted(common.difference(_SPECIAL)))


def _word_pieces(words: Counter[str], settings: TextSettings) -> Tokenizer:
    # The trainer breaks ties by token id, and would number these in a new order each run.
    inner_letters = sorted({_INSIDE_WORD + letter for word in words for letter in word[1:]})
    trainer = trainers.WordPieceTrainer(
        vocab_size=settings.vocabulary,
        min_frequency=settings.min_count,
        special_tokens=_SPECIAL + inner_letters,
        show_progress=False,
    )
    trained = _tokenizer(_SPECIAL)
    trained.train_from_iterator(_as_text(words), trainer)
    return _tokenizer(sorted(trained.get_vocab()))


def _as_text(words: Counter[str]) -> Iterator[str]:
    return (f"{word} " * count for word, count in words.items())


def _tokenizer(tokens: Sequence[str]) -> Tokenizer:
    ids = {token: i for i, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=_SPECIAL[UNKNOWN]))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.decoder = decoders.WordPiece(prefix=_INSIDE_WORD, cleanup=False)
    return tokenizer
