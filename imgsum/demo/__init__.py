"""A small crawl of made-up shops whose products are drawn."""

from imgsum.demo.archive import write_demo_crawl

__all__ = ["write_demo_crawl"]
