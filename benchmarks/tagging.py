"""The tagger's speed on one core, on the titles and product names of the listings in Pages."""

import time
from pathlib import Path

from benchmarks.page_quality import html_responses
from imgsum import Settings
from imgsum.extract.html.page import read_page
from imgsum.models.backends import tagger_backend
from imgsum.schemas.text import ShopText, TextKind

WARM_UP_TEXTS = 4


def run(folder: Path) -> list[tuple[str, str]]:
    settings = Settings()
    pages = (read_page(*response, settings.pages) for response in html_responses(folder))
    listings = [page for page in pages if page.drop_reason is None and page.title]
    texts = [ShopText(page.title, TextKind.TITLE, page.evidence) for page in listings]
    texts += [
        ShopText(name, TextKind.NAME, page.evidence)
        for page in listings
        for name in filter(None, page.product_names)
    ]
    tagger = tagger_backend(settings).open()
    tagger.tag(texts[:WARM_UP_TEXTS])
    start = time.process_time()
    tagger.tag(texts[WARM_UP_TEXTS:])
    rate = (len(texts) - WARM_UP_TEXTS) / (time.process_time() - start)
    return [("The tagger, on titles and product names", f"{rate:.0f} texts/s a core")]
