"""The closing lines of a sampled run."""

import re

from tqdm import tqdm

from imgsum.schemas.estimate import Estimate, Quantity

_LABELS: dict[Quantity, str] = {
    "core_hours": "core-hours",
    "bytes_downloaded": "downloaded",
    "bytes_stored": "stored",
}


def estimate_lines(estimate: Estimate) -> list[str]:
    whole = f"{estimate.of:,} files"
    if estimate.unit == "pages":
        whole = f"some {_rounded(estimate.of)} likely pages"
    lines = [f"From this sample, {estimate.sampled:,} of {whole}, the whole crawl would come to:"]
    for name, total in estimate.totals.items():
        show = _size if name.startswith("bytes") else _rounded if name in _LABELS else _count
        likely, low, high = map(show, (total.likely, total.low, total.high))
        lines.append(f"  {_LABELS.get(name, name):12}{likely:>14}  ({low} to {high})")
    return lines


def _count(value: float) -> str:
    return _rounded(round(value))


def _rounded(value: float) -> str:
    """Rounds to three significant digits, since an estimate is no more exact than that."""
    value = float(f"{value:.3g}")
    return f"{value:,.0f}" if value >= 100 else f"{value:.4f}".rstrip("0").rstrip(".")


def _size(value: float) -> str:
    return re.sub(r"(?=[kMGTPE]?B$)", " ", tqdm.format_sizeof(value, "B"), count=1)
