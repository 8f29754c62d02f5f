"""The URL that a build of format 2 asked an image CDN for, so that its release can be restored.

These rewrites must never change. They serve only where a photo's hash is known.
"""

import re
from urllib.parse import unquote

from imgsum.fetch.cdns import JPEG_NAME, SHOPIFY_SIZE, cdn_of, is_blurred, is_good
from imgsum.fetch.url_parts import Url, rewritten

# By these an owner hides or marks a part of a photo. Some former rewrites lost them.
_EDITS = re.compile(
    r"(?<=[/,])(?:e_(?:blur|pixelate)_|[lux]_|wm_|c_(?:crop|thumb)|trim=)[^,/?]*+(?=[^?]*/)"
    r"|(?<=[?&])(?:px|op_blur)=[^&]*"
)


def former_cdn_url(url: str) -> str:
    if not (rewrite := _REWRITES.get(cdn_of(url) or "")):
        return url
    former = rewritten(url, rewrite)
    return url if lacks_edits(former, url) else former


def lacks_edits(requested: str, url: str) -> bool:
    """Whether a rewrite of `url` is without its face blur, watermark or cropped region."""
    return not set(_EDITS.findall(unquote(url))) <= set(_EDITS.findall(unquote(requested)))


def _shopify(url: Url) -> Url:
    size = SHOPIFY_SIZE.search(url.path)
    good_name = size and (is_good(size[1]) or size[3] in ("large", "grande"))
    if not (is_good(url.get("width")) or (good_name and not url.get("width"))):
        url = Url(SHOPIFY_SIZE.sub("", url.path), url.query)
        url = url.without("height", "crop").set(width=800)
    is_jpeg = url.get("format") in ("jpg", "pjpg") or (
        JPEG_NAME.search(url.path) and not url.get("format")
    )
    return url if is_jpeg else url.set(format="jpg")


def _wix(url: Url) -> Url:
    return Url(f"{url.path.partition('/v1/')[0]}/v1/fit/w_800,h_800/file.jpg", url.query)


def _imgix(url: Url) -> Url:
    if not is_good(url.get("w")):
        url = url.without("h", "dpr", "q").set(w=800)
    return url.without("auto", "blur", "px").set(fm="jpg")


def _cloudinary(url: Url) -> Url:
    start, kind, rest = re.split(r"(/image/(?:upload|fetch)/)", url.path, maxsplit=1)
    steps = re.match(r"(?:(?:[a-z]{1,2}|dpr)_[^/]*/)*", rest)
    assert steps
    width = re.search(r"\bw_(\d+)", steps[0])
    if width and is_good(width[1]) and JPEG_NAME.search(rest) and not is_blurred(url.path):
        return url
    kept = [step for step in steps[0].split("/") if step and not re.search(_CLOUDINARY_SIZE, step)]
    own = "c_limit,w_800,f_jpg"
    return Url(start + kind + "/".join([*kept, own, rest[steps.end() :]]), url.query)


def _scene7(url: Url) -> Url:
    if not is_good(url.get("wid")) and not url.get("layer"):
        url = url.without("hei", "op_blur").set(wid=800)
    return url if re.match("p-?jpe?g|jpe?g", url.get("fmt")) else url.set(fmt="jpeg")


def _salesforce(url: Url) -> Url:
    stem, _, extension = url.path.rpartition(".")
    if extension in ("png", "webp", "gif"):
        url = Url(f"{stem}.jpg", url.query).set(sfrm=url.get("sfrm") or extension)
    return url if is_good(url.get("sw")) else url.without("sh", "sm").set(sw=800)


def _jetpack(url: Url) -> Url:
    box = unquote(url.get("resize") or url.get("fit") or url.get("w"))
    if is_good(box.partition(",")[0]):
        return url
    return url.without("resize", "fit", "h").set(w=800)


def _cloudflare(url: Url) -> Url:
    options = "/cdn-cgi/image/width=800,format=jpeg/"
    return Url(re.sub(r"/cdn-cgi/image/[^/]+/", options, url.path, count=1), url.query)


_CLOUDINARY_SIZE = r"(?:^|,)(?:[whfq]_|dpr_|e_blur|e_pixelate)"
_REWRITES = {
    "Shopify": _shopify,
    "Wix": _wix,
    "imgix": _imgix,
    "Contentful": _imgix,
    "Cloudinary": _cloudinary,
    "Scene7": _scene7,
    "Salesforce": _salesforce,
    "Jetpack": _jetpack,
    "Cloudflare": _cloudflare,
}
