"""Writes the three files that describe a build."""

from functools import partial

from imgsum.report.card import dataset_card
from imgsum.report.croissant import croissant
from imgsum.report.overview import Overview
from imgsum.report.page import report_page
from imgsum.report.thumbnails import thumbnails
from imgsum.schemas.manifest import Manifest
from imgsum.storage import files
from imgsum.transforms.survey.findings import Findings


def write_descriptions(root: str, folder: str, manifest: Manifest, findings: Findings) -> None:
    """Writes them into `folder`. Thumbnails come from the work folder under `root`."""
    name = "".join(filter(str.isprintable, files.name_of(root))) or "dataset"
    overview = Overview(name, manifest, findings)
    pictures = partial(thumbnails, root) if overview.pixels else None
    texts = {
        "README.md": dataset_card(overview),
        "croissant.json": croissant(overview),
        "report.html": report_page(overview, pictures),
    }
    for file_name, text in texts.items():
        files.write(files.join(folder, file_name), text.encode(errors="replace"))
