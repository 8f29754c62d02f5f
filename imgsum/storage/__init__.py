"""Files, tables, packs and shards, local or in a bucket."""
