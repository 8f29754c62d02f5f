"""Runs one build again and again in forked children, each of which meets a fault further on.

    python -m tests.pipeline.faults kill|full INPUT OUT SETTINGS_JSON

Prints a JSON line for each attempt. Forking spares each attempt the seconds of importing Beam.
"""

import gc
import json
import os
import re
import resource
import signal
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import imgsum
from imgsum.extract.html.page import read_page
from imgsum.models.backends import tagger_backend
from imgsum.schemas.settings.pages import PageSettings
from imgsum.schemas.text import ShopText, TextKind
from tests.support import start_up
from tests.support.crawls import listing


def attempt(build, prepare):
    """The child's exit code, and what it reported."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        prepare(lambda text: os.write(writing, text.encode()))
        try:
            build()
        except imgsum.ImgsumError as error:
            os.write(writing, str(error).encode())
            os._exit(1)
        os._exit(0)
    os.close(writing)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with os.fdopen(reading) as pipe:
        return code, pipe.read()


def dying_at_a_new_place(out, passed):
    """kill -9 just after the first file that lands in a folder where no attempt has died yet."""

    def prepare(report):
        replace = os.replace

        def replace_and_die(source, target):
            replace(source, target)
            folder = os.path.relpath(os.path.dirname(target), out)
            place = re.sub(r"[-/][0-9a-f]{12,}", "", folder)
            if place not in passed and not re.search(r"^\.|^(groups|alt_text|pages|audit)$", place):
                report(place)
                os.kill(os.getpid(), signal.SIGKILL)

        os.replace = replace_and_die

    return prepare


def with_room_for(size):
    return lambda report: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def main(fault, inputs, out, settings):
    build = imgsum.build
    # What is loaded on first use is loaded here, once.
    page = read_page(
        "https://shop.example/", listing("boots", "abcde").encode(), [], PageSettings()
    )
    tagger = tagger_backend(imgsum.Settings.model_validate_json(settings)).open()
    tagger.tag([ShopText(page.title, TextKind.TITLE, page.evidence)])
    start_up.remember_signatures(pytest.MonkeyPatch())
    gc.freeze()  # Or each child's collector would touch, and so copy, all of this process's memory.
    passed, room, code = set(), 1000, None
    while code != 0 and len(passed) < 60 and room < 10**10:
        prepare = dying_at_a_new_place(out, passed) if fault == "kill" else with_room_for(int(room))
        code, said = attempt(lambda: build(inputs, out, json.loads(settings), workers=1), prepare)
        passed.add(said)
        room *= 2.5 if fault == "full" else 1
        for table in Path(out).rglob("*.parquet"):
            pq.read_metadata(table)
        finished = Path(out, "manifest.json").exists()
        print(json.dumps({"code": code, "said": said, "finished": finished}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
