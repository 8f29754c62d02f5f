"""What a photo's URL says about its file, and how to get a JPEG of good size from an image CDN.

A rewrite changes only the size and the format. A URL keeps its size unless all its options are
known to look the same at another, since a blur or a watermark is often measured in pixels. It also
keeps its size where the CDN would enlarge a small photo.

Released datasets are restored through `cdn_url`, so it reads nothing but the URL. Most CDNs also
serve under a shop's own name, and are known by their paths.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote

from imgsum.fetch.url_parts import Url, rewritten

_WIDTH = 800
_GOOD_WIDTHS = range(400, 1201)
# Wix shows a blurred placeholder while a photo loads. Its shorter side is at most this long.
_WIX_PLACEHOLDER_SIDE = 250

# Not .webp or .avif: servers answer such names with a JPEG when the Accept header asks for one.
_NAMED_FORMATS = {"png": "PNG", "gif": "GIF", "svg": "SVG", "bmp": "BMP"}
_NAMES_JPEG = re.compile(r"[=_(:/-]p?jpe?g\b|\bf_auto|format=auto|auto=[\w,]*format")
_BLURRED = re.compile(
    r"[/,](?:e_)?blur[_:(]\d+\)?[,/]|[/,]e_blur[,/]|[?&,/](?:op_)?blur=[1-9]|[/_.?&-]lqip\b"
    r"|[,:/]bl-\d+[,/]|[/,]e_pixelate[:,/]"
)
_SIGNED = re.compile(
    r"/s--[^/]+--/|[?&](?:s|sig|hmac|hdnts|policy|verify|[\w-]*(?:signature|token)_*)=",
    re.IGNORECASE,
)
JPEG_NAME = re.compile(r"\.jpe?g$", re.IGNORECASE)
SHOPIFY_SIZE = re.compile(
    r"_(?:(\d{1,5})x(\d{0,5})|x\d{1,5}|(pico|icon|thumb|small|compact|medium|large|grande))"
    r"(_crop_[a-z]+)?(?:@\dx)?(?=(?:\.progressive)?\.\w+$)"
)


def cdn_url(url: str) -> str:
    """The URL to request first. It is `url` itself if that is good, signed or no known CDN's."""
    name = cdn_of(url)
    return rewritten(url, _CDNS[name][1]) if name else url


def cdn_of(url: str) -> str | None:
    """The name of a URL's CDN. None for an unknown one, or a signed URL, which must not change."""
    address = url.partition("#")[0].partition("://")[2].partition("?")[0]
    found = _ANY_CDN.match(address)
    return found.lastgroup if found and not _SIGNED.search(url) else None


def is_blurred(url: str) -> bool:
    return _BLURRED.search(url) is not None


def named_format(url: str) -> str | None:
    """The format, other than JPEG, that a URL is all but sure to give."""
    url = unquote(url).lower()
    path, _, query = url.partition("#")[0].partition("?")
    if path.rstrip("/").endswith("/_next/image"):
        path = Url("", query.split("&")).get("url").partition("?")[0]
    name = _NAMED_FORMATS.get(path.rpartition(".")[2])
    return None if name and _NAMES_JPEG.search(url.partition("//")[2]) else name


def is_good(width: str | None) -> bool:
    return _pixels(width) in _GOOD_WIDTHS


def _pixels(length: str | None) -> int:
    """A length as a number, or 0 if it is not a whole number of pixels."""
    return int(length) if length and re.fullmatch(r"[0-9]{1,5}", length) else 0


def _height_for(width: str | None, height: str | None) -> int:
    """The height that keeps a box's shape at the wanted width, or 0 if these are no box."""
    return _pixels(width) and round(_pixels(height) * _WIDTH / _pixels(width))


def _shopify(url: Url) -> Url:
    """Shopify never enlarges. With a width and a height it crops to their shape."""
    size = SHOPIFY_SIZE.search(url.path)
    good_name = size and (is_good(size[1]) or size[3] in ("large", "grande"))
    is_sized = is_good(url.get("width")) or (good_name and not url.get("width"))
    others = url.without("v", "width", "height", "crop", "format", "quality").query
    if not is_sized and all(map(str.isdigit, others)):  # Older themes give the version bare.
        url = _shopify_resized(url, size)
    is_jpeg = url.get("format") in ("jpg", "pjpg") or (
        JPEG_NAME.search(url.path) and not url.get("format")
    )
    return url if is_jpeg else url.set(format="jpg")


def _shopify_resized(url: Url, size: re.Match[str] | None) -> Url:
    if size and size[4]:
        height = _WIDTH if size[3] else _height_for(size[1], size[2])
        if not height or not url.has_only("v", "format", "quality"):
            return url
        return Url(SHOPIFY_SIZE.sub(f"_{_WIDTH}x{height}{size[4]}", url.path), url.query)
    whole = Url(SHOPIFY_SIZE.sub("", url.path), url.query)
    if height := _height_for(url.get("width"), url.get("height")):
        return whole.set(width=_WIDTH, height=height)
    return url if url.get("crop") else whole.without("height").set(width=_WIDTH)


def _wix(url: Url) -> Url:
    """Wix's `fit` never enlarges. Its `fill` does, so it grows only within a crop of known size."""
    file, has_steps, rest = url.path.partition("/v1/")
    whole = Url(f"{file}/v1/fit/w_{_WIDTH},h_{_WIDTH}/file.jpg", url.query)
    if not has_steps:
        return whole
    steps = re.fullmatch(r"(crop/[^/]+/)?(fill|fit)/([^/]+)/[^/]+", re.sub("%2[cC]", ",", rest))
    if not steps:
        return url
    crop, mode, options = steps[1] or "", steps[2], _options(steps[3], "_")
    width, height = _pixels(options.get("w")), _pixels(options.get("h"))
    if not width or not height:
        return url
    if min(width, height) <= _WIX_PLACEHOLDER_SIDE and options.get("blur"):
        options = options.without("blur", "q")
    options = options.without("enc", "quality")
    if options.has_only("w", "h", "al", "fp", "q", "usm", "lg"):
        if mode == "fit" and not crop:
            return whole
        region = _options(crop.removeprefix("crop/").rstrip("/"), "_")
        room = _pixels(region.get("w")) / width, _pixels(region.get("h")) / height
        if width < _GOOD_WIDTHS.start and (scale := min(_WIDTH / width, *room)) > 1:
            options = options.set(w=round(width * scale), h=round(height * scale))
    return Url(f"{file}/v1/{crop}{mode}/{_spelled(options, '_')}/file.jpg", url.query)


def _options(step: str, sign: str) -> Url:
    """The options in a path, such as "w_80,h_60", as if they were parameters."""
    return Url("", [option.replace(sign, "=", 1) for option in re.split(",|%2[cC]", step)])


def _spelled(options: Url, sign: str) -> str:
    return ",".join(option.replace("=", sign, 1) for option in options.query)


def _squarespace(url: Url) -> Url:
    """Squarespace offers seven fixed widths, and cannot change the format."""
    return url if is_good(url.get("format").removesuffix("w")) else url.set(format="750w")


def _imgix(url: Url) -> Url:
    """Sanity's parameters are the same. Of the fits, `max` and the cropping `min` never enlarge."""
    plain = "w", "h", "dpr", "q", "fit", "fm", "auto", "rect", "bg", "cs", "ixlib", "ixid", "v"
    if not is_good(url.get("w")) and url.has_only(*plain):
        fit, height = url.get("fit"), _height_for(url.get("w"), url.get("h"))
        if fit in ("", "clip", "max"):
            url = url.without("h", "dpr", "q").set(w=_WIDTH, fit="max")
        elif fit in ("crop", "min") and height:
            url = url.without("dpr", "q").set(w=_WIDTH, h=height, fit="min")
    asked = [unquote(p.removeprefix("auto=")) for p in url.query if p.startswith("auto=")]
    edits = [word for word in ",".join(asked).split(",") if word not in ("", "format", "compress")]
    return (url.set(auto=",".join(edits)) if edits else url.without("auto")).set(fm="jpg")


def _contentful(url: Url) -> Url:
    """Only the format is changed, since any of Contentful's fits may enlarge a photo."""
    return url.set(fm="jpg")


def _cloudinary(url: Url) -> Url:
    """Appends a step that limits the size. The sizes in the shop's own steps are removed only if
    none of those steps depends on its size."""
    start, kind, rest = re.split(r"(/image/(?:upload|fetch)/)", url.path, maxsplit=1)
    found = re.match(rf"(?:(?:{_CLOUDINARY_OPTION}|\$\w+)_[^/]*/)*", rest)
    assert found
    width = re.search(r"\bw_(\d+)", found[0])
    if width and is_good(width[1]) and JPEG_NAME.search(rest):
        return url
    last = f"c_limit,w_{_WIDTH},f_jpg"
    given = [step for step in found[0].split("/") if step not in ("", last)]
    steps = [_options(step, "_").without("f") for step in given]
    if None not in (unsized := [_cloudinary_unsized(step) for step in steps]):
        steps = [step for step in unsized if step]
    spelled = [_spelled(step, "_") for step in steps if step.query]
    return Url(start + kind + "/".join([*spelled, last, rest[found.end() :]]), url.query)


# A folder's name can look like a step, so only the options that exist count.
_CLOUDINARY_OPTION = "[a-hloqrtuwxyz]|ar|bo|co|cs|dl|dn|dpr|fl|fn|if|pg"


def _cloudinary_unsized(step: Url) -> Url | None:
    """A step less its size, or None if it depends on one. A `fill` becomes a crop to its shape."""
    rest, mode = step.without("w", "h", "q", "dpr"), step.get("c")
    width, height = _pixels(step.get("w")), _pixels(step.get("h"))
    if rest.has_only("c") and mode in ("", "scale", "fit", "limit"):
        return Url("", [])
    if mode in ("fill", "lfill") and rest.has_only("c", "g", "ar"):
        if width and height:
            return rest.set(c="fill", ar=f"{width}:{height}")
        if rest.get("ar"):
            return rest
        if not (step.get("w") and step.get("h")):
            return Url("", [])
    return None


def _scene7(url: Url) -> Url:
    """A preset, as `$tile$`, may hold a crop or a watermark. `constrain` never enlarges or pads."""
    is_plain = url.has_only("wid", "hei", "fit", "fmt", "qlt", "resMode", "op_sharpen", "op_usm")
    if is_plain and url.get("fit") in ("", "constrain") and not is_good(url.get("wid")):
        url = url.without("hei").set(wid=_WIDTH, fit="constrain")
    return url if re.match("p-?jpe?g|jpe?g", url.get("fmt")) else url.set(fmt="jpeg")


def _salesforce(url: Url) -> Url:
    """The name's extension is the format to send, and `sfrm` is that of the stored file. It never
    enlarges, and crops to the box unless `sm` is `fit`."""
    stem, _, extension = url.path.rpartition(".")
    if extension in ("png", "webp", "gif"):
        url = Url(f"{stem}.jpg", url.query).set(sfrm=url.get("sfrm") or extension)
    if is_good(url.get("sw")) or not url.has_only("sw", "sh", "sm", "sfrm", "q", "bgcolor"):
        return url
    if url.get("sm") != "fit" and (height := _height_for(url.get("sw"), url.get("sh"))):
        return url.set(sw=_WIDTH, sh=height)
    return url.without("sh", "sm").set(sw=_WIDTH)


def _bigcommerce(url: Url) -> Url:
    def resized(size: re.Match[str]) -> str:
        return size[0] if is_good(size[1]) else f"/stencil/{_WIDTH}w/"

    return Url(re.sub(r"/stencil/(\d+)(?:x\d+|w)/", resized, url.path), url.query)


def _jetpack(url: Url) -> Url:
    """Jetpack cannot change the format. A URL with `resize` is left, since that would enlarge."""
    width = unquote(url.get("fit") or url.get("w")).partition(",")[0]
    is_plain = url.has_only("w", "h", "fit", "ssl", "quality", "strip")
    if is_good(width) or not is_plain or (url.get("w") and url.get("h")):
        return url
    return url.without("fit", "h").set(w=_WIDTH)


def _cloudflare(url: Url) -> Url:
    """Cloudflare's default fit never enlarges. Each option has a short name too."""
    step, _, source = url.path.removeprefix("/cdn-cgi/image/").partition("/")
    options = _options(step, "=").without("f", "format")
    size = "w", "width", "h", "height", "dpr", "fit", "q", "quality", "slow-connection-quality"
    is_whole = options.get("fit") in ("", "scale-down", "contain")
    if is_whole and options.has_only(*size, "onerror", "metadata"):
        options = options.without(*size, "onerror").set(width=_WIDTH)
    return Url(f"/cdn-cgi/image/{_spelled(options.set(format='jpeg'), '=')}/{source}", url.query)


def _next(url: Url) -> Url:
    """Next.js takes only the widths that a site lists, and its default list has 828."""
    return url if is_good(url.get("w")) else url.set(w=828)


_CDNS: dict[str, tuple[str, Callable[[Url], Url]]] = {
    "Cloudflare": (r"[^/]+/cdn-cgi/image/[^/]+/", _cloudflare),
    "Shopify": (r"[^/]+/(cdn/shop/|s/files/\d+/)", _shopify),
    "Wix": (r"static\.wixstatic\.com/media/|[^/]+/media/[^/]+/v1/(fill|fit|crop)/", _wix),
    "Squarespace": (r"(images\.squarespace-cdn|static1?\.squarespace)\.com[:/]", _squarespace),
    "imgix": (r"([^/]+\.imgix\.net|cdn\.sanity\.io)[:/]", _imgix),
    "Contentful": (r"images\.ctfassets\.net[:/]", _contentful),
    "Cloudinary": (
        r"res\.cloudinary\.com(:\d+)?/[^/]+/image/(upload|fetch)/"
        r"|[^/]+/(.*/)?image/(upload|fetch)/([a-z]{1,2}_[^/]+|v\d+)/",
        _cloudinary,
    ),
    "Scene7": (r"[^/]+/is/image/", _scene7),
    "Salesforce": (r"[^/]+/dw/image/v2/", _salesforce),
    "BigCommerce": (r"[^/]+/s-\w+/images/stencil/", _bigcommerce),
    "Jetpack": (r"i\d\.wp\.com[:/]", _jetpack),
    "Next": (r".*/_next/image/?$", _next),
}
_ANY_CDN = re.compile("|".join(f"(?P<{name}>{sign})" for name, (sign, _) in _CDNS.items()))
