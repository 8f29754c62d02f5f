"""Stores the shop pages, once every step that judges pages has run."""

from dataclasses import replace

import apache_beam as beam

from imgsum.schemas.pages import Page
from imgsum.storage.work_tables import JUDGED_PAGES
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step


class ListPages(Step):
    """Records each shop page, for pages/."""

    def run(self, flow: Flow) -> None:
        flow.write(JUDGED_PAGES, flow.rows | beam.Map(_published), rows_per_file=10_000)
        dropped = flow.rows | "DroppedPages" >> beam.Filter(lambda page: page.drop_reason)
        flow.drop(dropped | "PageAudit" >> beam.Map(Page.audit_row))
        flow.table = None


def _published(page: Page) -> Page:
    return replace(page, evidence=page.evidence and replace(page.evidence, usage=None))
