"""Reading WARC, ARC and WACZ files, and Common Crawl."""
