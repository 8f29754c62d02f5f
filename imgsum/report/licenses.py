"""A licence as a user typed it, in the forms that the Hugging Face Hub and Croissant take."""

import re
from typing import Any

import ada_url

# The Hub's ids for these licences are their SPDX ids in lower case.
_SPDX = """
    Apache-2.0 MIT AFL-3.0 Artistic-2.0 BSL-1.0 BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear
    CC0-1.0 CC-BY-2.0 CC-BY-2.5 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0 CC-BY-SA-4.0 CC-BY-ND-4.0
    CC-BY-NC-2.0 CC-BY-NC-3.0 CC-BY-NC-4.0 CC-BY-NC-ND-3.0 CC-BY-NC-ND-4.0
    CC-BY-NC-SA-2.0 CC-BY-NC-SA-3.0 CC-BY-NC-SA-4.0
    CDLA-Sharing-1.0 CDLA-Permissive-1.0 CDLA-Permissive-2.0 WTFPL ECL-2.0 EPL-1.0 EPL-2.0
    etalab-2.0 EUPL-1.1 EUPL-1.2 AGPL-3.0 GPL-2.0 GPL-3.0 LGPL-2.1 LGPL-3.0 ISC LPPL-1.3c MS-PL
    MPL-2.0 OSL-3.0 PostgreSQL OFL-1.1 NCSA Unlicense Zlib
"""
_WITHOUT_SPDX = """
    openrail openrail++ bigscience-openrail-m creativeml-openrail-m bigscience-bloom-rail-1.0
    bigcode-openrail-m bsd cc gfdl gpl lgpl deepfloyd-if-license llama2 gemma unknown other
"""
_SPDX_BY_HUB_ID: dict[str, str | None] = {
    **{spdx.lower(): spdx for spdx in _SPDX.split()},
    **dict.fromkeys(_WITHOUT_SPDX.split()),
    "c-uda": "C-UDA-1.0",
    "lgpl-lr": "LGPLLR",
    "odbl": "ODbL-1.0",
    "odc-by": "ODC-By-1.0",
    "pddl": "PDDL-1.0",
}
# Applied in order, these reduce a licence's full name or URL to its id.
_SPELLINGS = {
    r"^https?://(www\.)?|/(legalcode|deed)[\w.-]*$|\.(html|txt|php)$": "",
    r"apache\.org/licenses": "apache",
    r"^(spdx\.org|opensource\.org|choosealicense\.com)/": "",
    r"\.org/(publicdomain/)?": " ",
    r"creative\W*commons": "cc",
    r"open\W*data\W*commons": "odc",
    r"(odc\W*)?open database": "odbl",
    r"attribution": "by",
    r"non\W*commercial": "nc",
    r"share\W*alike": "sa",
    r"no\W*deriv\w*": "nd",
    r"zero": "0",
    r"\b(the|gnu|licen[cs]es?|version|international|unported|generic|universal|only)\b": "",
    r"v(?=\.?\d)|\.0(?!\d)": "",
    r"[^\w+]|_": "",
}


def card_license(typed: str) -> dict[str, str]:
    """The card's licence fields. The Hub refuses unknown ids, and names with other characters."""
    if (known := _hub_id(typed)) and known != "other":
        return {"license": known}
    if link := web_url(typed):
        https = {"license_link": link} if link.startswith("https://") else {}
        return {"license": "other", "license_name": "other", **https}
    name = "-".join(re.findall(r"[a-z0-9.]+", typed.lower()))
    return {"license": "other", "license_name": name or "other"}


def croissant_license(typed: str) -> str | dict[str, Any] | None:
    """Croissant takes a URL or a CreativeWork, and no plain text."""
    known = _hub_id(typed)
    if link := web_url(typed):
        return link
    if spdx := _SPDX_BY_HUB_ID.get(known or ""):
        return f"https://spdx.org/licenses/{spdx}.html"
    if known in ("other", "unknown") or not typed.strip():
        return None
    return {"@type": "sc:CreativeWork", "name": typed.strip()}


def web_url(typed: str) -> str | None:
    """The URL, escaped and without a user name or password. None if the text is not a web URL."""
    if not re.fullmatch(r"https?://\S+", typed.strip(), re.IGNORECASE):
        return None
    try:
        url = ada_url.URL(typed.strip())
    except ValueError:
        return None
    url.username = url.password = ""
    return str(url.href)


def _hub_id(typed: str) -> str | None:
    """The Hub's id for a licence, or None. A name without a version, such as "CC BY", gives
    None."""
    spellings = {
        _plain(name): hub_id
        for hub_id, spdx in _SPDX_BY_HUB_ID.items()
        for name in (hub_id, spdx or hub_id)
    }
    return (spellings | {"cc0": "cc0-1.0"}).get(_plain(typed))


def _plain(name: str) -> str:
    name = name.strip().lower()
    for pattern, short in _SPELLINGS.items():
        name = re.sub(pattern, short, name)
    return name
