"""The rules that make task rows, on made-up embeddings."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.chat_tasks.pool import Pool
from imgsum.chat_tasks.questions import task_rows
from imgsum.filters.text.chat_text import as_chat_text
from imgsum.schemas.drops import Kind
from imgsum.schemas.samples import Photo, Sample, Span, Split
from imgsum.schemas.settings.dataset import OutputSettings
from tests.support.scripted import vector

KINDS = ["boots", "lamps", "mugs", "rugs", "hats"]


def shot(label, name, looks=None, noise=0.6):
    """Its embedding is near that of `looks`, and is written in the name of its pack."""
    span = Span(f"{looks or label}|{name}|{noise}", 0, 0)
    return Photo(name, name, 99, 99, span, span, labels=[label])


def embedding(span):
    looks, name, noise = span.pack.split("|")
    values = vector(looks) + float(noise) * vector(name)
    return values / np.linalg.norm(values)


def sample(text, *photos, kind=Kind.PAIR, **fields):
    name = f"{kind} {photos[0].url}"
    made = Sample(kind, name, "", f"https://a.example/{name}", text, text, photos=list(photos))
    return replace(made, split=Split.TRAIN, **fields)


def rows_of(samples, tasks="all", **output):
    settings = OutputSettings(format="chat", tasks=tasks, **output)
    return list(task_rows(Pool(samples, embedding), settings))


def shown_with(own, others, task="choose_photo"):
    rows = rows_of([own, *others], task, max_photos=2)
    return {photo.url for row in rows if row.source_ids[0] == own.id for photo in row.photos}


@pytest.fixture(scope="module")
def shop():
    samples = []
    for kind in KINDS:
        for number in range(8):
            photos = [shot(kind, f"{kind}{number}-{n}") for n in range(9)]
            samples.append(sample(kind, *photos[:6], kind=Kind.GROUP))
            samples.append(sample(f"red {kind}", photos[0]))
            samples.append(sample(f"model{number} {kind}", *photos[6:], kind=Kind.PRODUCT))
    return samples


def test_every_answer_is_right_and_the_answers_are_balanced(shop):
    by_id, rows = {s.id: s for s in shop}, rows_of(shop)
    for row in rows:
        about = by_id[row.source_ids[0]]
        is_own = [photo in about.photos for photo in row.photos]
        is_kind = [photo.labels == about.photos[0].labels for photo in row.photos]
        if row.task in ("summarize", "caption"):
            assert all(is_own) and row.answer == about.text
        elif row.task == "same_product":
            assert all(is_kind) and all(is_own) == (row.answer == "yes")
        elif row.task == "check_caption":
            assert is_kind == [row.answer == "yes"] and about.text in row.prompt
        else:
            is_answer = [str(n + 1) == row.answer for n in range(4)]
            assert is_answer == [kind == (row.task == "choose_photo") for kind in is_kind]
    answers = Counter((row.task, row.answer) for row in rows)
    assert [answers["odd_one_out", n] for n in "1234"] == [10] * 4
    assert [answers["choose_photo", n] for n in "1234"] == [20] * 4
    assert answers["check_caption", "no"] == 40 and answers["same_product", "no"] == 20
    assert len({row.prompt for row in rows if row.task == "odd_one_out"}) > 10


def test_the_choices_differ_so_that_the_caption_must_be_read(shop):
    assert {len({p.labels[0] for p in row.photos}) for row in rows_of(shop, "choose_photo")} == {4}


def test_a_product_repeats_no_question_of_its_pair():
    main, view = shot("mugs", "main"), shot("mugs", "view")
    samples = [sample("red mugs", main), sample("red mugs", main, view, kind=Kind.PRODUCT)]
    rows = rows_of([*samples, sample("red mugs", view)], "caption")
    assert sorted(row.photos[0].url for row in rows) == ["main", "view"]


def test_the_order_of_the_samples_makes_no_difference(shop):
    assert rows_of(random.Random(0).sample(shop, len(shop))) == rows_of(shop)


@pytest.mark.parametrize(("most", "tasks"), [(1, 2), (2, 5), (3, 6), (5, 6)])
def test_no_row_has_more_photos_than_allowed(shop, most, tasks):
    rows = rows_of(shop, max_photos=most)
    assert max(len(row.photos) for row in rows) == most
    assert len({row.task for row in rows}) == tasks


def test_the_wrong_photo_is_the_nearest_of_other_goods():
    near, far = shot("vases", "near", looks="mugs"), shot("rugs", "far")
    others = [sample("vases, black", near), sample("rugs", far)]
    assert shown_with(sample("mugs, black", shot("mugs", "own")), others) == {"own", "near"}


@pytest.mark.parametrize(
    ("text", "label", "other_text", "other_label", "language"),
    [
        ("red boots", "boots", "blue boot with laces", "vases", "en"),
        ("red boots", "boots", "gifts", "hiking boots", "en"),
        ("shoes", "boots", "sandals", "sandals", "en"),
        ("trousers", "shorts", "jeans", "jeans", "en"),
        ("winter kicks", "boots", "sneakers", "sneakers", "en"),
        ("schuhe", "boots", "sandalen", "sandals", "de"),
    ],
)
def test_a_photo_that_the_text_may_fit_is_no_wrong_answer(
    text, label, other_text, other_label, language
):
    own = sample(text, shot(label, "own"), language=language)
    other = sample(other_text, shot(other_label, "near", looks=label), language=language)
    far = sample("mugs", shot("mugs", "far"), language=language)
    assert shown_with(own, [other, far]) == {"own", "far"}


def test_nor_is_a_copy_or_a_photo_of_its_page_or_one_that_another_row_names_so():
    own, twice = sample("mugs", shot("mugs", "own", noise=0.1)), shot("vases", "b", "mugs")
    others = [
        sample("vases", shot("vases", "copy", "mugs", noise=0.1)),
        sample("vases", shot("vases", "a", "mugs"), page_url=own.page_url),
        sample("vases", twice),
        sample("mugs", twice, kind=Kind.GROUP),
    ]
    assert shown_with(own, others) == set()


@pytest.mark.parametrize(
    ("name", "shares_a_view", "rows"),
    [("hiking boots", False, 2), ("hiking boots", True, 0), ("black leather boots", False, 0)],
)
def test_one_product_on_two_pages_is_not_called_two(name, shares_a_view, rows):
    a, b, c, d = (shot("boots", name) for name in "abcd")
    one = sample("red leather boots", a, b, kind=Kind.PRODUCT)
    other = sample(name, c, b if shares_a_view else d, kind=Kind.PRODUCT)
    assert len(rows_of([one, other], "same_product")) == rows


def test_photos_without_embeddings_give_only_the_tasks_without_a_wrong_answer(shop):
    bare = [replace(s, photos=[replace(p, embedding=None) for p in s.photos]) for s in shop]
    assert {row.task for row in rows_of(bare)} == {"summarize", "caption"}


def test_a_prompt_names_the_language_unless_the_user_wrote_it():
    pair = sample("tasse", shot("mugs", "a"), language="fr")
    assert rows_of([pair])[0].prompt.endswith(" Answer in French.")
    assert rows_of([pair], pair_prompt="Quoi {x} ?")[0].prompt == "Quoi {x} ?"


@given(st.lists(st.sampled_from(["<", "image", ">", "＜", "[", "INST]", "\n", "|", "{text}", "”"])))
def test_no_caption_puts_a_bracket_or_a_line_end_in_a_prompt(pieces):
    text = "mugs " + "".join(pieces)
    rows = rows_of([sample(text, shot("mugs", "a")), sample("rugs", shot("rugs", "b"))])
    quoting = [row.prompt for row in rows if "“mugs" in row.prompt]
    assert len(quoting) == 2 and all(prompt.count("”") == 1 for prompt in quoting)
    assert set("<>＜[]\n").isdisjoint("".join([*quoting, as_chat_text(text)]))


@pytest.mark.parametrize(
    "typed", ["Odd-One-Out, CAPTION", "caption;odd one out", "oddoneout caption"]
)
def test_names_as_people_type_them(typed):
    assert OutputSettings(format="chat", tasks=typed).tasks == ["caption", "odd_one_out"]
