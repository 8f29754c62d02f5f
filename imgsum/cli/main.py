"""Parses the command line and turns errors into one line and an exit code."""

import argparse
import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from imgsum.engine.garbage import collect_less_often, keep_freed_memory
from imgsum.extract.noise import hide_credentials, hush_libraries
from imgsum.schemas.errors import ImgsumError, UsageError, harmless
from imgsum.schemas.version import VERSION
from imgsum.storage.options import with_values_joined

COMMANDS = [
    "demo",
    "scan",
    "build",
    "export",
    "explain",
    "verify",
    "train",
    "evaluate",
    "summarize",
    "train-tagger",
    "place",
]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    hush_libraries()
    if argv is None:  # A program that calls this keeps its own hooks.
        hide_credentials()
        keep_freed_memory()
    collect_less_often()
    atexit.register(gc.freeze)  # Skips the slow garbage collection at exit.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = _parse(argv)
        return int(args.run(args))
    except ImgsumError as error:
        print(f"imgsum: {harmless(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("\nimgsum: stopped; finished work is kept for the next run", file=sys.stderr)
        # A normal exit would wait for the threads that are in the middle of a unit.
        os._exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="imgsum", description="Turn web crawls into data for multi-image summarization."
    )
    parser.add_argument("--version", action="version", version=f"imgsum {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"imgsum.cli.{name.replace('-', '_')}")
        # An abbreviation that works today would break when a later release adds a flag.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = sys.argv[1:] if argv is None else argv
    args, unknown = parser.parse_known_args(with_values_joined(arguments))
    if "beam_options" in args:
        args.beam_options = unknown
    elif unknown:
        parser.error(f"unknown argument {unknown[0]}")
    return args
