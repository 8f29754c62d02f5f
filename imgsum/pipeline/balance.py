"""Checks that a job has lost no record: all that entered it was kept, or dropped with a reason.

A job's input is counted by the launching process or by the job before it, and its output by the job
itself. So if the runner loses a bundle, the two counts differ.
"""

from collections import Counter
from collections.abc import Iterator

from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.shards import rows_kept
from imgsum.storage.work_tables import PENDING_PAGES
from imgsum.transforms.tables import FOLDERS


def check_balance(name: str, job: Counter[str], earlier: Counter[str]) -> None:
    """Raises if a record was lost. `job` is this job's counts, and `earlier` those of all
    before."""
    for things, found, settled in _sides(job, earlier + job):
        _check(name, things, found, settled)


def check_files(manifest: Manifest, total: Counter[str]) -> None:
    """Raises unless the files that are about to be published hold every row that the jobs gave."""
    for table, kept in rows_kept(manifest).items():
        written = sum(shard.rows for shard in manifest.shards if shard.table == table)
        _check("publish", f"rows of {table}/", kept, written)
    for folder, tables in FOLDERS.items():
        written = sum(f.rows or 0 for f in manifest.files if f.path.rpartition("/")[0] == folder)
        _check("publish", f"rows of {folder}/", sum(total[t.name] for t in tables), written)


def _check(job: str, things: str, found: int, settled: int) -> None:
    if found != settled:
        raise ImgsumError(
            f"the {job} job accounts for {settled:,} of {found:,} {things}, so nothing is "
            "published; the same command runs that job again"
        )


def _sides(job: Counter[str], total: Counter[str]) -> Iterator[tuple[str, int, int]]:
    for key in [key for key in job if key.startswith("given/")]:
        things = key.removeprefix("given/")
        yield things, job[key], job[f"done/{things}"]
    for kind, kept in kept_counts(job, total).items():
        dropped = sum(n for key, n in total.items() if key.startswith(f"dropped/{kind}/"))
        yield f"{kind}s", total[f"found/{kind}"], kept + dropped


def kept_counts(job: Counter[str], total: Counter[str]) -> dict[Kind, int]:
    """How many of each kind are left after a job. Records and pages are counted as kept once, in
    `total`. Samples pass through every job, so only the latest job's count is used."""
    return {
        Kind.RECORD: total["kept/record"],
        Kind.PAGE: total["kept/page"] + job[PENDING_PAGES.name],
        Kind.IMAGE: job["photos/group"],
        Kind.GROUP: job["kept/group"],
        Kind.PAIR: job["kept/pair"],
        Kind.VIEW: job["photos/product"],
        Kind.PRODUCT: job["kept/product"],
    }
