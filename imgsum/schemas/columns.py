"""The names of the columns that a dataset's tables hold."""

from collections.abc import Sequence

from imgsum.schemas.arrow import schema_of
from imgsum.schemas.drops import Dropped
from imgsum.schemas.manifest import AddedColumn, Manifest
from imgsum.schemas.pages import Page
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.shards import TABLES, TableName, columns_of

# The columns that each old format added, since manifests of 0.1.0 and 0.2.0 do not list them.
_RELEASED = {
    1: {
        "groups": """id url site title summary images image_urls image_sha256s widths heights
            embeddings labels grounded_word grounded_photos""",
        "alt_text": """id page_url site alt caption image image_url image_sha256 width height
            embedding labels grounded_word""",
        "pages": """url title english shopping multi_product summary products drop_reason
            drop_detail id file offset date truncated scores removed evidence alt_images text""",
        "audit": "kind url reason detail page_url value",
    },
    2: {
        "groups": """product_names product_prices currency captions fits unsafe_scores date
            original_sha256s messages""",
        "alt_text": "fit unsafe_score date original_sha256 images messages",
        "pages": "product_names product_prices currency step_columns",
        "audit": "",
    },
}


def written_columns(output: OutputSettings, added: Sequence[AddedColumn]) -> dict[str, list[str]]:
    """The column names of each table in a new dataset."""
    chat = output.format == "chat"
    tables: list[TableName] = ["tasks"] if output.tasks else list(TABLES.values())
    return {
        **{name: list(columns_of(name, output.pixels, added, chat)) for name in tables},
        "pages": schema_of(Page).names,
        "audit": schema_of(Dropped).names,
    }


def stored_columns(manifest: Manifest, table: str) -> list[str]:
    """The columns that each file of `table` must have in an existing dataset."""
    if manifest.columns:
        return manifest.columns.get(table, [])
    output = OutputSettings.model_validate(manifest.settings["output"])
    versions = (new for version, new in _RELEASED.items() if version <= manifest.format_version)
    known = {name for new in versions for name in new[table].split()}
    if table in TABLES.values():
        known |= {column.name for column in manifest.added_columns}
    return [n for n in written_columns(output, manifest.added_columns)[table] if n in known]
