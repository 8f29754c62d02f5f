"""Check a build's shards against its manifest, and its splits for leaks."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from imgsum.schemas.errors import ImgsumError, UsageError, harmless

if TYPE_CHECKING:
    from imgsum.report.copies import Copies
    from imgsum.report.verify import Check


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a finished build")
    parser.add_argument(
        "--copy-sample",
        type=int,
        default=10_000,
        metavar="N",
        help="look for resized copies of at most N held-out photos (default: %(default)s)",
    )
    parser.set_defaults(beam_options=[])


def run(args: Namespace) -> int:
    if args.copy_sample < 0:
        raise UsageError(f"--copy-sample {args.copy_sample}: should be 0 or more")

    from imgsum.report.terminal import reading
    from imgsum.report.verify import verify

    with reading(args.folder, args.beam_options) as root:
        checks, copies = verify(root, args.copy_sample)
    lines = [line for check in checks for line in _check_lines(check)]
    print(*map(harmless, [*lines, *_copy_lines(copies)]), sep="\n")
    if failed := [check.name for check in checks if check.problems]:
        raise ImgsumError(f"{root} failed on {' and '.join(failed)}")
    return 0


def _check_lines(check: "Check") -> Iterator[str]:
    yield f"{check.name}  " + ("FAILED" if check.problems else f"ok: {check.passed}")
    yield from (f"        {problem}" for problem in check.listed)
    if more := check.problems - len(check.listed):
        yield f"        ... and {more:,} more"


def _copy_lines(copies: "Copies") -> Iterator[str]:
    if not copies.compared:
        yield "copies  not sought: no held-out photo was read"
        return
    which = f"a random {copies.compared:,}" if copies.is_sample else f"the {copies.compared:,}"
    how = "have a resized copy in training"
    if not copies.by_pixels:
        how = "may have a resized copy in training (by embedding alone, which misses most)"
    yield f"copies  {copies.found:,} of {which} held-out photos {how}"
    for copy in copies.closest:
        for mark, photo in (("-", copy.held_out), (" ", copy.training)):
            yield f"        {mark} {photo.split:10} {photo.width}x{photo.height} {photo.url}"
