"""Reads facts from bytes: those of pages in html/, and those of images in images/."""
