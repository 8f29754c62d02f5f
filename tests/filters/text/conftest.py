import pytest

from imgsum.models.local_language import LocalLanguage
from imgsum.schemas.settings.text import LanguageSettings


@pytest.fixture(scope="session")
def language():
    return LocalLanguage(LanguageSettings())
