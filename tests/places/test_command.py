import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from examples import place as example
from examples.place import write_photo
from imgsum.cli.main import main


@pytest.fixture
def place(town, cache, capsys, monkeypatch):
    monkeypatch.chdir(town)

    def run(*arguments):
        code = main(["place", *map(str, arguments), "--cache-dir", cache])
        return code, *capsys.readouterr()

    return run


SOURCES = ("--map", "town.osm.pbf", "--crawl", "crawl.warc.gz")


def test_the_readme_example(tmp_path, cache):
    (tmp_path / "cache").symlink_to(cache)
    done = subprocess.run(
        [sys.executable, example.__file__, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    title, caption, *sources = done.stdout.strip().splitlines()
    assert title == "photo.jpg: St Aldric's Church, Wrenmouth, United Kingdom"
    assert caption.startswith(
        "St Aldric's Church is the Anglican parish church of Wrenmouth. It was"
    )
    assert all(fact in caption for fact in ("1844", "Thomas Quill", "52 metres", "seats 600"))
    assert not any(noise in caption for noise in ("1120", "loved", "Subscribe", "Anchor", "[1]"))
    assert sources == [
        "Source: https://heritage.example/wrenmouth/st-aldrics",
        "Source: https://visit-wrenmouth.example/church",
    ]


def test_json_has_candidates_scores_and_each_sentences_url(place):
    code, out, _ = place("photo.jpg", *SOURCES, "--json", "--heading", 90, "--max-words", 14)
    result = json.loads(out)
    assert (code, result["version"], result["place"]["kind"]) == (0, 1, "bridge")
    assert len(result["caption"].split()) <= 14
    assert result["caption"] == " ".join(sentence["text"] for sentence in result["sentences"])
    assert {s["url"] for s in result["sentences"]} == {"https://bridges.example/ferry-bridge"}
    assert result["candidates"][0]["distance"] == pytest.approx(80, abs=1)


def test_a_folder_goes_on_past_each_kind_of_failure(place, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a\x1b.jpg")
    write_photo(tmp_path / "b.jpg", lat=-33.5, lon=151)
    write_photo(tmp_path / "c.jpg", heading=180)
    (tmp_path / "d.jpg").touch()
    write_photo(tmp_path / "e.jpg")
    code, out, err = place(tmp_path, *SOURCES)
    problems = [line for line in err.splitlines() if line.startswith("imgsum: ")]
    assert code == 1 and len(problems) == 4
    assert "a.jpg: no GPS position" in problems[0]
    assert "b.jpg: -33.50000, 151.00000 is off the map" in problems[1]
    assert "c.jpg: no documents about Edith Marlowe" in problems[2]
    assert "d.jpg: not a photo" in problems[3]
    assert "e.jpg: St Aldric's Church" in out and "Thomas Quill" in out
    _, out, _ = place(tmp_path, *SOURCES, "--json")
    assert [bool(json.loads(line)["problem"]) for line in out.splitlines()] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize("kind", ["map", "crawl"])
def test_a_damaged_index_is_rebuilt(place, cache, kind):
    whole, chance = place("photo.jpg", *SOURCES, "--json")[:2], random.Random(0)
    for length in (0, 1, 1, 300, 4096):
        for index in Path(cache).glob(f"{kind}-*.sqlite"):
            data = bytearray(index.read_bytes())
            at = chance.randrange(max(len(data) - length, 1))  # other tests' indexes stay empty
            data[at : at + length] = bytes(byte ^ 0x55 for byte in data[at : at + length])
            index.write_bytes(data if length else b"")
        assert place("photo.jpg", *SOURCES, "--json")[:2] == whole


def test_without_a_heading_it_says_that_it_is_less_sure(place, tmp_path):
    write_photo(tmp_path / "a.jpg", heading=None)
    code, out, _ = place(tmp_path / "a.jpg", "--map", "town.osm.pbf")
    assert code == 0 and "less sure; next best is" in out and "for a caption, add --crawl" in out


def test_a_name_needs_neither_map_nor_position(place):
    code, out, _ = place("--name", "St Aldric's Church, Oxley", "--crawl", "crawl.warc.gz")
    assert code == 0 and "built in 1120" in out and "Wrenmouth" not in out


def test_flags_override_the_settings_file(place, tmp_path):
    (config := tmp_path / "place.toml").write_text("[summary]\nmax_words = 3\n")
    code, _, err = place("photo.jpg", *SOURCES, "--config", config)
    assert code == 1 and "fits in 3 words" in err
    assert place("photo.jpg", *SOURCES, "--config", config, "--max-words", 30)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--map town.osm.pbf", "give a photo"),
        ("photo.jpg", "--map FILE"),
        ("gone.jpg --map town.osm.pbf", "no such photo"),
        ("photo.jpg --map gone.pbf", "no such map"),
        ("photo.jpg --map town.osm.pbf --crawl gone.warc", "gone.warc"),
        ("photo.jpg --map town.osm.pbf --overpass http://127.0.0.1", "not both"),
        ("photo.jpg --overpass localhost:80", "http://"),
        ("photo.jpg --lat 1", "both --lat and --lon"),
        ("photo.jpg --lat 91 --lon 0", "latitude"),
        ("photo.jpg --lat nan --lon 0", "latitude"),
        ("photo.jpg --heading inf", "heading"),
        ("photo.jpg --max-words 0", "max_words"),
        ("photo.jpg --fetch-allow lan", "not a network"),
        ("--name ,Oxley", "needs a place"),
    ],
)
def test_a_wrong_call_gets_one_line(place, arguments, cause):
    code, out, err = place(*arguments.split())
    assert (code, out) == (2, "") and cause in err.splitlines()[-1]
