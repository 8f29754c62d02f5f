"""Reading only the likely listings of a Common Crawl, by its columnar URL index.

parquet.py      footers, and a few columns of some row groups, in few requests
slices.py       which rows of the index there are to read, and in what order
candidates.py   a slice's likely listings, stored as a table
sample.py       which of those to read, as parts
pages.py        a part's records, by their byte ranges
"""
