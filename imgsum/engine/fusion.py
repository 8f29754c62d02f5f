"""A pipeline as the local runner sees it: chains of ParDos, fused between shuffles on disk."""

import copy
import os
import pickle
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from uuid import uuid4

import apache_beam as beam
import cloudpickle
from apache_beam.pvalue import AsIter, AsList, TaggedOutput
from apache_beam.transforms.core import _DoFnParam
from apache_beam.utils.windowed_value import WindowedValue

from imgsum.engine.transform import Spread, ThreadedDoFn, Unfuse
from imgsum.schemas.errors import UsageError

_PARTITIONS = 256
_BUFFER_BYTES = 4 * 2**20
_KINDS = {
    Spread: "spread",
    Unfuse: "held",
    beam.Impulse: "impulse",
    beam.GroupByKey: "group",
    beam.Flatten: "flatten",
    beam.ParDo: "pardo",
}
_SOURCES = ("impulse", "group", "spread", "held", "keyed")

Push = Callable[[Any], None]
# A file, and the start and length of a pickled list of (key, pickled value) in it.
Chunk = tuple[str, int, int]


class Node(NamedTuple):
    kind: str
    """One of `_KINDS`, "side" for a side input, or "keyed" for rows that are held by their key."""
    do_fn: Any
    readers: dict[str | None, list[int]]
    """The nodes that read each of its outputs."""


class Graph:
    """A pipeline's nodes, each after all those that feed it.

    It may hold Impulse, Flatten, GroupByKey on text keys, and ParDo with at most one list as a side
    input, all in the global window. Anything else is refused, since it would give wrong rows.
    """

    def __init__(self, pipeline: beam.Pipeline) -> None:
        self.nodes: list[Node] = []
        self._add(pipeline.transforms_stack[0], {})
        self.sources = [n for n, node in enumerate(self.nodes) if node.kind in _SOURCES]

    def _add(self, applied: Any, readers: dict[int, list[int]]) -> None:
        kind = next((k for base, k in _KINDS.items() if isinstance(applied.transform, base)), None)
        if feature := _unsupported(applied, kind):
            raise _refusal(f"{applied.full_label}, which uses {feature}")
        if kind is None:
            for part in applied.parts:
                self._add(part, readers)
            return
        for side in applied.side_inputs:
            readers[id(side.pvalue)].append(len(self.nodes))
            self.nodes.append(Node("side", None, {}))
        for rows in applied.inputs if kind != "impulse" else ():
            readers[id(rows)].append(len(self.nodes))
        outputs = {tag: readers.setdefault(id(rows), []) for tag, rows in applied.outputs.items()}
        do_fn = applied.transform.fn if kind == "pardo" else None
        if applied.side_inputs or kind == "held":
            kind = "keyed" if getattr(applied.transform, "by_key", False) else "held"
        self.nodes.append(Node(kind, do_fn, outputs))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the graph only once, since every bundle carries it and closures are slow."""
        return _loaded_graph, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return bytes(cloudpickle.dumps((self.nodes, self.sources)))

    def fused(self, source: int) -> list[int]:
        """The nodes that a source's rows pass through or end in, in order."""
        reached = {source}
        for number, node in enumerate(self.nodes):
            if number in reached and (number == source or node.kind not in _SOURCES):
                reached.update(*node.readers.values())
        return sorted(reached)

    def threads(self, source: int) -> int:
        """How many threads the stage wants, or 0 if it may run in processes."""
        do_fns = (self.nodes[number].do_fn for number in self.fused(source))
        return max((fn.threads for fn in do_fns if isinstance(fn, ThreadedDoFn)), default=0)


def _unsupported(applied: Any, kind: str | None) -> str | None:
    """The feature of Beam that a transform needs and the local runner lacks, if there is one."""
    transform, sides = applied.transform, applied.side_inputs
    if kind is None:
        is_primitive = not applied.parts and any(
            rows.producer is applied for rows in applied.outputs.values()
        )
        return "a primitive of another runner" if is_primitive else None
    if kind != "pardo":
        return None
    do_fn, signature = transform.fn, transform._signature
    if len(sides) > 1 or not all(isinstance(side, AsList | AsIter) for side in sides):
        return "side inputs other than one list"
    if transform.kwargs or len(transform.args) > len(sides):
        return "extra arguments"
    for method in ("setup", "teardown", "process_batch"):
        if getattr(type(do_fn), method) is not getattr(beam.DoFn, method):
            return f"DoFn.{method}"
    if any(isinstance(default, _DoFnParam) for default in signature.process_method.defaults):
        return "windows, timestamps, state or another DoFn parameter"
    return None


def _refusal(what: str) -> UsageError:
    return UsageError(f"the local runner cannot run {what}: pass --runner=DirectRunner")


@lru_cache(maxsize=1)
def _loaded_graph(pickled: bytes) -> Graph:
    graph = Graph.__new__(Graph)
    graph.nodes, graph.sources = pickle.loads(pickled)
    return graph


class Outputs:
    """The rows that wait at each node: spilled chunks by partition, or a few rows in memory."""

    _lock = threading.Lock()

    def __init__(self) -> None:
        self.chunks: dict[int, dict[int, list[Chunk]]] = {}
        self.elements: dict[int, list[Any]] = {}

    def update(self, other: "Outputs") -> None:
        with self._lock:
            for node, partitions in other.chunks.items():
                for partition, chunks in partitions.items():
                    self.chunks.setdefault(node, {}).setdefault(partition, []).extend(chunks)
            for node, elements in other.elements.items():
                self.elements.setdefault(node, []).extend(elements)

    def shares(self, node: int) -> list[Any]:
        partitions = self.chunks.get(node, {})
        return self.elements.get(node) or [partitions[number] for number in sorted(partitions)]

    def size(self, node: int) -> int:
        return sum(chunk[2] for chunks in self.chunks.get(node, {}).values() for chunk in chunks)

    def side_input(self, node: int) -> list[Any]:
        return self.elements.get(node - 1, [])

    def discard(self, node: int) -> None:
        self.elements.pop(node, None)
        for path in {c[0] for chunks in self.chunks.pop(node, {}).values() for c in chunks}:
            os.remove(path)


class Bundle(NamedTuple):
    graph: Graph
    source: int
    shares: list[Any]
    side_input: list[Any]
    spill_folder: str


def run_bundle(bundle: Bundle, check: Callable[[], None] = lambda: None) -> Outputs:
    nodes, outputs = bundle.graph.nodes, Outputs()
    pushes: dict[int, Push] = {}
    endings: list[Callable[[], None]] = []
    for number in reversed(bundle.graph.fused(bundle.source)):
        node, is_source = nodes[number], number == bundle.source
        if node.kind in ("spread", "side") and not is_source:
            pushes[number] = outputs.elements.setdefault(number, []).append
        elif node.kind in _SOURCES and not is_source:
            spill = _Spill(bundle.spill_folder, outputs.chunks.setdefault(number, {}))
            pushes[number] = spill.hold if node.kind == "held" else spill.add
            endings.append(spill.flush)
        else:
            readers = {tag: [pushes[n] for n in some] for tag, some in node.readers.items()}
            side = [bundle.side_input] if node.kind == "held" else []
            pushes[number], ending = _fused(node.do_fn, readers, side)
            endings.append(ending)
    for element in _elements(nodes[bundle.source].kind, bundle.shares):
        check()
        pushes[bundle.source](element)
    for ending in reversed(endings):
        ending()
    return outputs


def _fused(
    do_fn: Any, readers: dict[str | None, list[Push]], side: list[Any]
) -> tuple[Push, Callable[[], None]]:
    main = readers.get(None, [])

    def emit(row: Any) -> None:
        row = row.value if type(row) is WindowedValue else row
        is_tagged = type(row) is TaggedOutput
        for push in readers.get(row.tag, ()) if is_tagged else main:
            push(row.value if is_tagged else row)

    if do_fn is None:
        return emit, lambda: None
    do_fn = copy.copy(do_fn)  # each bundle has its own state
    do_fn.start_bundle()
    process = do_fn.process

    def push(element: Any) -> None:
        for row in process(element, *side) or ():
            emit(row)

    def finish() -> None:
        for row in do_fn.finish_bundle() or ():
            emit(row)

    return push, finish


class _Spill:
    """Writes one bundle's rows for a shuffle to a file, in chunks by partition."""

    def __init__(self, folder: str, chunks: dict[int, list[Chunk]]) -> None:
        self._path, self._chunks = os.path.join(folder, uuid4().hex), chunks
        self._waiting: dict[int, list[tuple[str, bytes]]] = defaultdict(list)
        self._bytes = 0

    def hold(self, row: Any) -> None:
        """Keys a row by its contents, so that even bundles of one row fill all the partitions."""
        value = pickle.dumps(row)
        self._put(str(zlib.crc32(value)), value)

    def add(self, row: tuple[str, Any]) -> None:
        if not isinstance(key := row[0], str):
            raise _refusal(f"a GroupByKey whose keys are {type(key).__name__} and not text")
        self._put(key, pickle.dumps(row[1]))

    def _put(self, key: str, value: bytes) -> None:
        # Python's `hash` would differ between processes.
        partition = zlib.crc32(key.encode(errors="replace")) % _PARTITIONS
        self._waiting[partition].append((key, value))
        self._bytes += len(value) + 200  # roughly Python's own memory for a row
        if self._bytes > _BUFFER_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        with open(self._path, "ab") as file:
            for partition, rows in self._waiting.items():
                chunk = self._path, file.tell(), file.write(pickle.dumps(rows))
                self._chunks.setdefault(partition, []).append(chunk)
        self._waiting, self._bytes = defaultdict(list), 0


def _elements(kind: str, shares: list[Any]) -> Iterator[Any]:
    if kind in ("impulse", "spread"):
        yield from shares
        return
    for chunks in shares:
        for key, values in _grouped(chunks):
            if kind == "group":
                yield key, values
            else:
                yield from values if kind == "held" else ((key, value) for value in values)


def _grouped(chunks: Iterable[Chunk]) -> Iterator[tuple[str, Iterable[Any]]]:
    """Holds one partition in memory at a time, and unpickles each key's values only on use."""
    values = defaultdict(list)
    for path, start, length in chunks:
        with open(path, "rb", buffering=0) as file:
            file.seek(start)
            for key, value in pickle.loads(file.read(length)):
                values[key].append(value)
    while values:
        key, pickled = values.popitem()
        is_hot = sum(map(len, pickled)) > _BUFFER_BYTES
        yield key, _Pickled(pickled) if is_hot else list(map(pickle.loads, pickled))


class _Pickled:
    """The values of a very large key, unpickled anew each time they are iterated."""

    def __init__(self, values: list[bytes]) -> None:
        self._values = values

    def __iter__(self) -> Iterator[Any]:
        return map(pickle.loads, self._values)
