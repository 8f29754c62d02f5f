"""The settings file and the block list, as people save them."""

from itertools import permutations

import pytest

from imgsum import Settings, UsageError
from imgsum.storage.block_file import read_block_list
from imgsum.storage.settings_file import overridden, read_settings
from imgsum.storage.user_file import user_text

SAVED_AS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]


def saved(tmp_path, text, encoding="utf-8", newline="\n"):
    path = tmp_path / "file"
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    return str(path)


@pytest.mark.parametrize(("encoding", "newline"), SAVED_AS)
def test_settings(tmp_path, encoding, newline):
    text = 'strict = true\n\n[images]\nmax_aspect = 2\n[summary]\nremove_names = ["Café"]\n'
    settings = read_settings(saved(tmp_path, text, encoding, newline), Settings)
    assert (settings.strict, settings.images.max_aspect) == (True, 2)
    assert settings.summary.remove_names == ["Café"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[images]\nmin_sid = 3",
            "unknown setting 'images.min_sid' (did you mean 'images.min_side'?)",
        ),
        ("min_side = 3", "did you mean 'images.min_side'?"),
        ("[Images]\nmin_side = 3", "did you mean 'images'?"),
        ("[images]\nmin_side = -1", "images.min_side = -1: should be greater than or equal to 0"),
        ('[images]\nmin_side = "3"', "images.min_side = '3': should be a valid integer"),
        ("[images]\nmax_aspect = nan", "images.max_aspect = nan"),
        ("[groups]\nmin_images = 70", "groups: min_images is above max_images"),
        ("[split]\ntest = 0.6\nvalidation = 0.6", "split: validation and test add up"),
        ('[sites]\ndomains = ["shop.com/shoes"]', "sites.domains.0 = 'shop.com/shoes'"),
        ("fetch = true", "fetch is a table of settings"),
        ("[images\n", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(UsageError) as refusal:
        read_settings(saved(tmp_path, text), Settings)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("day", ["2026-03-01", '"2026-03-01"', "2026-03-01T10:00:00Z"])
def test_a_date_a_time_or_a_number_needs_no_quotes_to_be_a_text(tmp_path, day):
    names = '[1883, 7.5, 10:30:00, 2001-09-01, "Acme"]'
    text = f"[release]\ndate = {day}\ncreator = 42\n[summary]\nremove_names = {names}"
    settings = read_settings(saved(tmp_path, text), Settings)
    assert (settings.release.date, settings.release.creator) == ("2026-03-01", "42")
    assert settings.summary.remove_names == ["1883", "7.5", "10:30:00", "2001-09-01", "Acme"]


def test_flags_override_only_what_they_name():
    settings = Settings.model_validate({"output": {"format": "tfrecord", "pixels": False}})
    changed = overridden(settings, {"output.format": "parquet", "output.pixels": None})
    assert (changed.output.format, changed.output.pixels) == ("parquet", False)


@pytest.mark.parametrize(("encoding", "newline"), SAVED_AS)
def test_block_list(tmp_path, encoding, newline):
    text = (
        f'# asked in May\n\n "Café.example",\n*.birch.example  # all of it\n{"AB" * 32};\n'
        "https://cedar.example/a b.jpg#top\nhttps://www.damson.example/\n"
    )
    blocked = read_block_list(saved(tmp_path, text, encoding, newline))[0]
    for url in [
        "xn--caf-dma.example/",
        "a.birch.example/x",
        "cedar.example/a%20b.jpg",
        "damson.example/y",
    ]:
        assert blocked.names(f"http://{url}")
    for url in ["notbirch.example/", "cedar.example/c.jpg", "birch.example.com/"]:
        assert not blocked.names(f"https://{url}")
    assert blocked.names("https://other.example/", "ab" * 32)


@pytest.mark.parametrize(
    "line", ["domain", "ab" * 20, "a.example, b.example", "https://a.example/x,https://b.example/y"]
)
def test_a_line_that_blocks_nothing_is_refused(tmp_path, line):
    with pytest.raises(UsageError, match="line 2"):
        read_block_list(saved(tmp_path, f"a.example\n{line}\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_texts_are_never_garbled(encoding):
    words = ["Café", "£5", "€", "“x”", "Å", "®", "Straße", "a.example", "# coding: latin-1"]
    for text in ["", *words, *map("\n".join, permutations(words, 2))]:
        assert user_text(text.encode(encoding), "file") == text


@pytest.mark.parametrize("data", [b"caf\x81", "a = 1".encode("utf-16-le"), b"PK\3\4\0\0"])
def test_a_file_that_is_no_text_is_named(tmp_path, data):
    (path := tmp_path / "list").write_bytes(data)
    with pytest.raises(UsageError, match=r"^cannot read the block list .*list as text: save it"):
        read_block_list(str(path))
