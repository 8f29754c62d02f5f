"""Makes each task's rows from a pool: which photos a row shows, and what the answer is."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import or_
from statistics import fmean
from typing import NamedTuple

from imgsum.chat_tasks.goods import words_in
from imgsum.chat_tasks.pool import Pool, PoolPhoto
from imgsum.chat_tasks.prompts import prompt_for
from imgsum.filters.naming import heads
from imgsum.schemas.drops import Kind
from imgsum.schemas.ids import bucket, digest, fraction
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.settings.tasks import chosen_tasks
from imgsum.schemas.task_names import ABOUT_TASKS, Task
from imgsum.schemas.task_rows import TaskRow

_MAX_CHOICES = 4


class _Question(NamedTuple):
    shown: Sequence[PoolPhoto]
    answer: str


def task_rows(pool: Pool, output: OutputSettings) -> Iterator[TaskRow]:
    """At most one row of each task for each sample."""
    for task in chosen_tasks(output.tasks):
        if output.max_photos < ABOUT_TASKS[task].min_photos:
            continue
        kinds, ask = _ASKING[task]
        asker = _Asker(pool, output.max_photos, seed=digest(task, pool.samples[0].id))
        for sample in _subjects(pool, kinds):
            if question := ask(asker, sample):
                yield _row(task, sample, question, output)


def _subjects(pool: Pool, kinds: Sequence[Kind]) -> Iterable[Sample]:
    """A product often has the photo and caption of a pair. Only one of the two is asked about."""
    distinct: dict[object, Sample] = {}
    for sample in pool.samples:
        if sample.kind in kinds and sample.text:
            best = _best_first(pool.photos_of(sample))[0].photo.identity
            distinct.setdefault(
                sample.id if sample.kind is Kind.GROUP else (best, sample.text), sample
            )
    return distinct.values()


def _row(task: Task, about: Sample, question: _Question, output: OutputSettings) -> TaskRow:
    assert about.split
    row_id, shown = digest(task, about.id), question.shown
    return TaskRow(
        row_id,
        task,
        about.split,
        about.language,
        source_ids=list(dict.fromkeys([about.id, *(one.sample.id for one in shown)])),
        photos=[one.photo for one in shown],
        page_urls=[one.sample.page_url for one in shown],
        prompt=prompt_for(task, row_id, about, output),
        answer=question.answer,
    )


class _Asker:
    """Asks one task's question of sample after sample. The possible answers take turns at being
    right, so that none is a better guess than another."""

    def __init__(self, pool: Pool, max_photos: int, seed: str) -> None:
        self._pool, self._max_photos, self._seed = pool, max_photos, seed
        self._choices = min(max_photos, _MAX_CHOICES)
        self._turns: Counter[int] = Counter()

    def summarize(self, group: Sample) -> _Question:
        photos = self._pool.photos_of(group)
        # The best few alone could show only the apples of "apples and pears".
        fitting = _best_first(photos)[: max(self._max_photos, len(photos) * 3 // 4)]
        return _Question(_shuffled(fitting)[: self._max_photos], group.text or "")

    def caption(self, sample: Sample) -> _Question:
        return _Question([self._main_photo(sample)], sample.text or "")

    def odd_one_out(self, group: Sample) -> _Question | None:
        alike = _of_one_kind(_best_first(self._pool.photos_of(group)))[: self._choices - 1]
        if len(alike) < 2:
            return None
        # The odd one must look less like the set than its own photos look like each other.
        likeness = fmean(self._pool.cosine(*two) for two in combinations(alike, 2))
        odd = self._other_goods(alike, below=likeness)
        return self._choice(odd, alike) if odd else None

    def choose_photo(self, sample: Sample) -> _Question | None:
        own, wrong = self._main_photo(sample), list[PoolPhoto]()
        # The right photo must not be found without reading the caption. So all show different
        # goods, and it counts twice as a neighbour: it is then as often the most typical of them
        # as the least.
        while len(wrong) + 1 < self._choices and (other := self._other_goods([own, own, *wrong])):
            wrong.append(other)
        return self._choice(own, wrong) if wrong else None

    def check_caption(self, sample: Sample) -> _Question | None:
        own = self._main_photo(sample)
        other = self._other_goods([own])
        return self._yes_or_no([own], [other]) if other else None

    def same_product(self, product: Sample) -> _Question | None:
        main, *views = every = self._pool.photos_of(product)

        def is_another(other: PoolPhoto) -> bool:
            return (
                other.sample.kind is Kind.PRODUCT
                and _are_named_apart(product, other.sample)
                and not self._pool.may_be_copies(every, self._pool.photos_of(other.sample))
            )

        if not views or not (other := self._pool.take_negative([main], is_another)):
            return None
        # The views least like the main photo are often size charts or scenes without the product.
        views.sort(key=lambda view: -self._pool.cosine(main, view))
        view = _shuffled(views[: (len(views) + 1) // 2])[0]
        return self._yes_or_no([main, view], [main, other])

    def _main_photo(self, sample: Sample) -> PoolPhoto:
        return _best_first(self._pool.photos_of(sample))[0]

    def _other_goods(self, shown: Sequence[PoolPhoto], below: float = 1.0) -> PoolPhoto | None:
        goods = reduce(or_, (one.goods for one in shown))
        return self._pool.take_negative(shown, lambda o: o.goods.differ_from(goods), below)

    def _choice(self, right: PoolPhoto, wrong: Sequence[PoolPhoto]) -> _Question:
        place, shown = self._next_turn(len(wrong) + 1), _shuffled(wrong)
        shown.insert(place, right)
        return _Question(shown, str(place + 1))

    def _yes_or_no(self, if_yes: Sequence[PoolPhoto], if_no: Sequence[PoolPhoto]) -> _Question:
        return _Question(if_yes, "yes") if self._next_turn(2) else _Question(if_no, "no")

    def _next_turn(self, answers: int) -> int:
        self._turns[answers] += 1
        return (bucket(self._seed, answers) + self._turns[answers]) % answers


_CAPTIONED = Kind.PAIR, Kind.PRODUCT
_ASKING: dict[Task, tuple[Sequence[Kind], Callable[[_Asker, Sample], _Question | None]]] = {
    Task.SUMMARIZE: ([Kind.GROUP], _Asker.summarize),
    Task.CAPTION: (_CAPTIONED, _Asker.caption),
    Task.ODD_ONE_OUT: ([Kind.GROUP], _Asker.odd_one_out),
    Task.CHOOSE_PHOTO: (_CAPTIONED, _Asker.choose_photo),
    Task.CHECK_CAPTION: (_CAPTIONED, _Asker.check_caption),
    Task.SAME_PRODUCT: ([Kind.PRODUCT], _Asker.same_product),
}


def _best_first(photos: Sequence[PoolPhoto]) -> list[PoolPhoto]:
    return sorted(photos, key=lambda one: -(one.photo.fit or 0))


def _shuffled(photos: Sequence[PoolPhoto]) -> list[PoolPhoto]:
    return sorted(photos, key=lambda one: fraction(photos[0].sample.id + one.photo.original))


def _of_one_kind(photos: Sequence[PoolPhoto]) -> list[PoolPhoto]:
    """The photos with the commonest best label. In a mixed set, any could be the odd one out."""
    kinds = [heads("".join(one.photo.labels[:1])) for one in photos]
    commonest = Counter(kinds).most_common(1)[0][0]
    return [one for one, kind in zip(photos, kinds, strict=True) if kind == commonest]


def _are_named_apart(one: Sample, other: Sample) -> bool:
    """Names that mostly agree may be one product's, in another colour or at another shop."""
    ours, theirs = words_in(one.source), words_in(other.source)
    return one.text != other.text and 2 * len(ours & theirs) <= min(len(ours), len(theirs))
