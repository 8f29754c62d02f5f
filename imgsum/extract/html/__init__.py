"""Reads a page's title, products, prices and photos from its bytes."""
