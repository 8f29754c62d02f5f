import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
WITHOUT_THE_EXTRA = """
import pkgutil, sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))

import imgsum
from imgsum import *
from imgsum.cli.main import main

for module in pkgutil.walk_packages(imgsum.__path__, "imgsum."):
    if module.name.split(".")[1] not in ("places", "__main__"):
        __import__(module.name)
try:
    caption_place(name="Tower Bridge")
except UsageError as error:
    print(error)
sys.exit(main(["place", "--name", "Tower Bridge"]))
"""


def test_only_place_needs_the_extra_and_says_so_in_one_line():
    names = (entry.partition(">")[0] for entry in PROJECT["optional-dependencies"]["places"])
    # transformers needs regex too, so that one is always there.
    absent = [name.replace("-", "_") for name in names if name != "regex"]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_EXTRA, *absent], capture_output=True, text=True
    )
    line = "captions for places need an extra: pip install 'imgsum[places]'\n"
    assert (done.returncode, done.stdout, done.stderr) == (2, line, f"imgsum: {line}")
