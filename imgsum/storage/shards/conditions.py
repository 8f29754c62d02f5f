"""SQL conditions on a table's columns."""

from collections.abc import Iterable
from itertools import islice

import duckdb
import pyarrow as pa

from imgsum.schemas.errors import UsageError
from imgsum.schemas.shards import EMBEDDING_COLUMNS, PIXEL_COLUMNS, Row

_ROWS_AT_ONCE = 1024


def unread_by(condition: str) -> tuple[str, ...]:
    return PIXEL_COLUMNS + (() if "embedding" in condition.lower() else EMBEDDING_COLUMNS)


def ids_where(condition: str, schema: pa.Schema, rows: Iterable[Row], split: str) -> set[str]:
    """The ids of the rows that meet a SQL condition, which may also use the column `split`."""
    schema = pa.schema(field for field in schema if field.name not in unread_by(condition))
    rest, ids = iter(rows), set[str]()
    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as database:
        while True:
            some = list(islice(rest, _ROWS_AT_ONCE))
            splits = pa.array([split] * len(some), pa.string())
            table = pa.Table.from_pylist(some, schema).append_column("split", splits)
            try:
                chosen = database.from_arrow(table).filter(condition).project("id").fetchall()
            except RuntimeError as error:
                if "interrupted" in str(error):  # DuckDB's answer to Ctrl-C
                    raise KeyboardInterrupt from None
                raise
            except duckdb.Error as error:
                cause = " ".join(str(error).partition("\nLINE")[0].split())
                raise UsageError(f"the condition {condition!r}: {cause}") from None
            ids.update(name for (name,) in chosen)
            if len(some) < _ROWS_AT_ONCE:
                return ids
