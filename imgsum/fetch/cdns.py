"""What a photo's URL says about its file, and how to get a JPEG of good size from an image CDN.

Released datasets are restored through `cdn_url`, so it reads nothing but the URL. Most CDNs also
serve under a shop's own name, and are known by their paths.
"""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

_WIDTH = 800
_GOOD_WIDTHS = range(400, 1201)

# Not .webp or .avif: servers answer such names with a JPEG when the Accept header asks for one.
_NAMED_FORMATS = {"png": "PNG", "gif": "GIF", "svg": "SVG", "bmp": "BMP"}
_NAMES_JPEG = re.compile(r"[=_(:/-]p?jpe?g\b|\bf_auto|format=auto|auto=[\w,]*format")
_BLURRED = re.compile(
    r"[/,](?:e_)?blur[_:(]\d+\)?[,/]|[/,]e_blur[,/]|[?&,/]blur=[1-9]|[/_.?&-]lqip\b|[,:/]bl-\d+[,/]"
)
_JPEG_NAME = re.compile(r"\.jpe?g$", re.IGNORECASE)
_SHOPIFY_SIZE = re.compile(
    r"_(?:(\d{1,5})x\d{0,5}|x\d{1,5}|(pico|icon|thumb|small|compact|medium|large|grande))"
    r"(?:_crop_[a-z]+)?(?:@\dx)?(?=(?:\.progressive)?\.\w+$)"
)


class _Url(NamedTuple):
    path: str
    query: list[str]
    """Each parameter as it is spelled, since servers differ in how they read escapes."""

    def get(self, name: str) -> str:
        return next((p.partition("=")[2] for p in self.query if p.partition("=")[0] == name), "")

    def has_good(self, name: str) -> bool:
        return _is_good(self.get(name))

    def without(self, *names: str) -> "_Url":
        return _Url(self.path, [p for p in self.query if p.partition("=")[0] not in names])

    def set(self, **values: object) -> "_Url":
        added = [f"{name}={value}" for name, value in values.items()]
        return _Url(self.path, [*self.without(*values).query, *added])


def cdn_url(url: str) -> str:
    """The URL to request first. It is `url` itself where that is good, or no known CDN's."""
    scheme, _, rest = url.partition("#")[0].partition("://")
    address, _, query = rest.partition("?")
    if not _ANY_CDN.match(address):
        return url
    rewrite = next(rewrite for sign, rewrite in _CDNS if sign.match(address))
    host, slash, path = address.partition("/")
    given = _Url(slash + path, [part for part in query.split("&") if part])
    if (better := rewrite(given)) == given:
        return url
    return f"{scheme}://{host}{better.path}{'?' * bool(better.query)}{'&'.join(better.query)}"


def is_blurred(url: str) -> bool:
    return _BLURRED.search(url) is not None


def named_format(url: str) -> str | None:
    """The format, other than JPEG, that a URL is all but sure to give."""
    url = unquote(url).lower()
    path, _, query = url.partition("#")[0].partition("?")
    if path.rstrip("/").endswith("/_next/image"):
        path = _Url("", query.split("&")).get("url").partition("?")[0]
    name = _NAMED_FORMATS.get(path.rpartition(".")[2])
    return None if name and _NAMES_JPEG.search(url.partition("//")[2]) else name


def _is_good(width: str | None) -> bool:
    return bool(width and re.fullmatch(r"\d{3,4}", width) and int(width) in _GOOD_WIDTHS)


def _shopify(url: _Url) -> _Url:
    size = _SHOPIFY_SIZE.search(url.path)
    good_name = size and (_is_good(size[1]) or size[2] in ("large", "grande"))
    if not (url.has_good("width") or (good_name and not url.get("width"))):
        url = _Url(_SHOPIFY_SIZE.sub("", url.path), url.query)
        url = url.without("height", "crop").set(width=_WIDTH)
    is_jpeg = url.get("format") in ("jpg", "pjpg") or (
        _JPEG_NAME.search(url.path) and not url.get("format")
    )
    return url if is_jpeg else url.set(format="jpg")


def _wix(url: _Url) -> _Url:
    return _Url(f"{url.path.partition('/v1/')[0]}/v1/fit/w_{_WIDTH},h_{_WIDTH}/file.jpg", url.query)


def _squarespace(url: _Url) -> _Url:
    """It has seven widths, and keeps the format."""
    return url if _is_good(url.get("format").removesuffix("w")) else url.set(format="750w")


def _imgix(url: _Url) -> _Url:
    """Contentful and Sanity take the same parameters. `s` is a signature."""
    if url.get("s"):
        return url
    if not url.has_good("w"):
        url = url.without("h", "dpr", "q").set(w=_WIDTH)
    return url.without("auto", "blur", "px").set(fm="jpg")


def _cloudinary(url: _Url) -> _Url:
    """The shop's own steps stay, less those that blur, shrink or choose a format."""
    start, kind, rest = re.split(r"(/image/(?:upload|fetch)/)", url.path, maxsplit=1)
    steps = re.match(r"(?:(?:[a-z]{1,2}|dpr)_[^/]*/)*", rest)
    assert steps
    if rest.startswith("s--"):  # a signature
        return url
    width = re.search(r"\bw_(\d+)", steps[0])
    if width and _is_good(width[1]) and _JPEG_NAME.search(rest) and not is_blurred(url.path):
        return url
    kept = [step for step in steps[0].split("/") if step and not re.search(_CLOUDINARY_OWN, step)]
    own = f"c_limit,w_{_WIDTH},f_jpg"
    return _Url(start + kind + "/".join([*kept, own, rest[steps.end() :]]), url.query)


_CLOUDINARY_OWN = r"(?:^|,)(?:[whfq]_|dpr_|e_blur|e_pixelate)"


def _scene7(url: _Url) -> _Url:
    """A template's layers are placed in pixels, so its size stays."""
    if not url.has_good("wid") and not url.get("layer"):
        url = url.without("hei", "op_blur").set(wid=_WIDTH)
    return url if re.match("p-?jpe?g|jpe?g", url.get("fmt")) else url.set(fmt="jpeg")


def _salesforce(url: _Url) -> _Url:
    """The name's extension is the format to send, and `sfrm` is that of the stored file."""
    stem, _, extension = url.path.rpartition(".")
    if extension in ("png", "webp", "gif"):
        url = _Url(f"{stem}.jpg", url.query).set(sfrm=url.get("sfrm") or extension)
    return url if url.has_good("sw") else url.without("sh", "sm").set(sw=_WIDTH)


def _bigcommerce(url: _Url) -> _Url:
    def resized(size: re.Match[str]) -> str:
        return size[0] if _is_good(size[1]) else f"/stencil/{_WIDTH}w/"

    return _Url(re.sub(r"/stencil/(\d+)(?:x\d+|w)/", resized, url.path), url.query)


def _jetpack(url: _Url) -> _Url:
    """It resizes, and keeps the format."""
    box = unquote(url.get("resize") or url.get("fit") or url.get("w"))
    if _is_good(box.partition(",")[0]):
        return url
    return url.without("resize", "fit", "h").set(w=_WIDTH)


def _cloudflare(url: _Url) -> _Url:
    options = f"/cdn-cgi/image/width={_WIDTH},format=jpeg/"
    return _Url(re.sub(r"/cdn-cgi/image/[^/]+/", options, url.path, count=1), url.query)


def _next(url: _Url) -> _Url:
    """It takes only the widths that the site lists, of which 828 is a default."""
    return url if url.has_good("w") else url.set(w=828)


_CDNS: list[tuple[re.Pattern[str], Callable[[_Url], _Url]]] = [
    (re.compile(sign), rewrite)
    for sign, rewrite in [
        (r"[^/]+/cdn-cgi/image/[^/]+/", _cloudflare),
        (r"[^/]+/(cdn/shop/|s/files/\d+/)", _shopify),
        (r"static\.wixstatic\.com/media/|[^/]+/media/[^/]+/v1/(fill|fit|crop)/", _wix),
        (r"(images\.squarespace-cdn|static1?\.squarespace)\.com[:/]", _squarespace),
        (r"([^/]+\.imgix\.net|images\.ctfassets\.net|cdn\.sanity\.io)[:/]", _imgix),
        (r"res\.cloudinary\.com(:\d+)?/[^/]+/image/(upload|fetch)/", _cloudinary),
        (r"[^/]+/(.*/)?image/(upload|fetch)/([a-z]{1,2}_[^/]+|v\d+)/", _cloudinary),
        (r"[^/]+/is/image/", _scene7),
        (r"[^/]+/dw/image/v2/", _salesforce),
        (r"[^/]+/s-\w+/images/stencil/", _bigcommerce),
        (r"i\d\.wp\.com[:/]", _jetpack),
        (r".*/_next/image/?$", _next),
    ]
]
_ANY_CDN = re.compile("|".join(sign.pattern for sign, _ in _CDNS))
