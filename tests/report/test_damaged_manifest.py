import json

import pytest

from imgsum import Settings, UsageError
from imgsum.storage.manifest import read_manifest
from tests.report import shops
from tests.report.test_verify import manifest_of


def places(value):
    """Each key of a manifest, with the object that holds it."""
    if isinstance(value, list):
        yield from places(value[0]) if value else ()
    elif isinstance(value, dict):
        for key in list(value):
            yield value, key
            yield from places(value[key])


def shape(settings):
    return {key: shape(v) if isinstance(v, dict) else None for key, v in settings.items()}


def test_any_lost_or_mistyped_key_is_named_or_harmless(published):
    whole = read_manifest(str(published), Settings)
    stored = json.loads((published / "manifest.json").read_text())
    for holder, key in places(stored):
        value = holder.pop(key)
        for change in ({}, {key: [[1]]}, {key: None}):
            holder |= change
            (published / "manifest.json").write_text(json.dumps(stored))
            try:
                assert shape(read_manifest(str(published), Settings).settings) == shape(
                    whole.settings
                )
                assert change != {key: [[1]]}, key
            except UsageError as error:
                assert "is damaged" in str(error) and "\n" not in str(error)
        holder[key] = value


@pytest.mark.parametrize("name", ["verify", "explain", "export", "train", "build"])
def test_each_command_names_the_key(command, published, crawl, tmp_path, name):
    with manifest_of(published) as manifest:
        del manifest["settings"]
    arguments = {
        "verify": [published],
        "explain": [published, shops.BOOTS],
        "build": [crawl, "--out", published],
    }.get(name, [published, "--out", tmp_path / "out"])
    code, _, err = command(name, *arguments)
    assert (code, err) == (2, f"imgsum: {published}/manifest.json is damaged: it has no settings\n")
