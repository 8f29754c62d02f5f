"""Product feeds.

The launching process reads a feed once (`formats`, `columns`, `rows`), sorts its products by
category on disk (`sorting`), and stores them in the work folder as parts (`parts`). Workers then
turn each part into pages (`pages`), which the rest of the recipe treats like those of a crawl.
"""
