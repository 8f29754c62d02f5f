"""The address of a brand's page, or of a listing filtered by brand."""

import re

BRAND_PAGE = re.compile(
    r"[/?&](?:product[_-]|filter_)?(?:brands?|designers|manufacturers?|vendors?)(?:/|=|\?q=)"
    r"([^/?&.]+)",
    re.IGNORECASE,
)
"""Group 1 is the brand."""
