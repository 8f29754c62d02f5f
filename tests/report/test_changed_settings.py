from imgsum.report.overview import Overview
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.settings import Settings


def changed(**sections):
    manifest = Manifest(settings=Settings.model_validate(sections).model_dump(mode="json"))
    return Overview("name", manifest, None).changed_settings


def test_the_card_lists_only_the_settings_that_were_changed():
    assert changed() == changed(fetch={"contact": "me@lab.example"}) == []
    (line,) = changed(input={"commoncrawl_url": "/home/me/mirror"})
    assert line == 'input.commoncrawl_url = "mirror"'
    assert changed(language={"tagger": "/home/me/mine.st"}) == ['language.tagger = "mine.st"']
