"""Which rows of a feed are variants of one product."""

import re

from imgsum.sources.feeds.cells import NO_VALUE, Row

_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)


def parent_of(row: Row, parent_id: str, name: str) -> str:
    """The same for all the variants of a product. Empty for a row that stands alone."""
    if _ROUNDED.fullmatch(parent_id):  # A spreadsheet has made many long ids into this one.
        return f"{parent_id} {name}"
    if parent_id and not NO_VALUE.fullmatch(parent_id):
        return parent_id
    return _woocommerce_parent(row)


def _woocommerce_parent(row: Row) -> str:
    """WooCommerce names a variation's parent by its SKU, or by its ID if it has no SKU."""

    def cell(column: str) -> str:
        return "".join(row.cells.get(column, ())).strip()

    kind = cell("Type").partition(",")[0]
    if kind == "variable":
        return cell("SKU") or (cell("ID") and f"id:{cell('ID')}")
    return cell("Parent") if kind == "variation" else ""
