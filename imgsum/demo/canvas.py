"""Shaded shapes on a square whose coordinates run from 0 to 100."""

from io import BytesIO
from itertools import pairwise

from PIL import Image, ImageChops, ImageColor, ImageDraw, ImageFilter

Point = tuple[float, float]

_SIDE = 320
_SCALE = 2 * _SIDE / 100  # drawn at twice the size, for smooth edges
_BACKGROUND = "#f6f4f0"


def mix(colour: str, other: str, share: float) -> str:
    channels = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in channels)


def darker(colour: str, share: float = 0.25) -> str:
    return mix(colour, "black", share)


def lighter(colour: str, share: float = 0.3) -> str:
    return mix(colour, "white", share)


def mirrored(left_half: str) -> str:
    return " ".join([left_half, *(f"{100 - x},{y}" for x, y in reversed(_points(left_half)))])


class Canvas:
    """A path is written as in SVG's `points`: "10,20 30,40"."""

    def __init__(self) -> None:
        self._image = Image.new("RGBA", (2 * _SIDE, 2 * _SIDE))

    def shape(self, path: str, colour: str, rounding: float = 0.25) -> None:
        mask, draw = self._mask()
        draw.polygon(_scaled(_rounded(_points(path), rounding, closed=True)), fill=255)
        self._paint(mask, colour)

    def box(self, corners: str, colour: str, radius: float = 2) -> None:
        mask, draw = self._mask()
        draw.rounded_rectangle(_scaled(_points(corners)), round(radius * _SCALE), fill=255)
        self._paint(mask, colour)

    def oval(self, corners: str, colour: str, ring: float | None = None) -> None:
        mask, draw = self._mask()
        if ring is None:
            draw.ellipse(_scaled(_points(corners)), fill=255)
        else:
            draw.ellipse(_scaled(_points(corners)), outline=255, width=round(ring * _SCALE))
        self._paint(mask, colour)

    def line(self, path: str, colour: str, width: float = 0.6) -> None:
        mask, draw = self._mask()
        points = _scaled(_rounded(_points(path), 0.25, closed=False))
        radius = width * _SCALE / 2
        draw.line(points, fill=255, width=round(2 * radius))
        for x, y in points:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill=255)
        self._paint(mask, colour)

    def jpeg(self) -> bytes:
        drawing = self._image.reduce(2)
        shadow = ImageChops.offset(drawing.getchannel("A"), 2, 6).point(lambda alpha: alpha // 4)
        photo = Image.new("RGB", drawing.size, _BACKGROUND)
        photo.paste("#403830", mask=shadow.filter(ImageFilter.GaussianBlur(6)))
        photo.paste(drawing, mask=drawing)
        file = BytesIO()
        photo.save(file, "JPEG", quality=90)
        return file.getvalue()

    def _mask(self) -> tuple[Image.Image, ImageDraw.ImageDraw]:
        mask = Image.new("L", self._image.size)
        return mask, ImageDraw.Draw(mask)

    def _paint(self, mask: Image.Image, colour: str) -> None:
        """Lit from the upper left."""
        if area := mask.getbbox():
            top = [colour, lighter(colour, 0.22), colour, darker(colour, 0.14)]
            light = Image.new("RGB", (len(top), 2))
            for x, tone in enumerate(top):
                light.paste(tone, (x, 0, x + 1, 1))
                light.paste(darker(tone, 0.1), (x, 1, x + 1, 2))
            mask = mask.crop(area)
            self._image.paste(light.resize(mask.size, Image.Resampling.BICUBIC), area, mask)


def _points(path: str) -> list[Point]:
    return [(float(x), float(y)) for x, y in (point.split(",") for point in path.split())]


def _scaled(points: list[Point]) -> list[Point]:
    return [(x * _SCALE, y * _SCALE) for x, y in points]


def _rounded(points: list[Point], cut: float, closed: bool) -> list[Point]:
    """Chaikin's corner cutting."""
    for share in (cut, min(cut, 0.25), min(cut, 0.25)):
        edges = pairwise([*points, points[0]] if closed else points)
        inner = [
            (ax + (bx - ax) * at, ay + (by - ay) * at)
            for (ax, ay), (bx, by) in edges
            for at in (share, 1 - share)
        ]
        points = inner if closed else [points[0], *inner, points[-1]]
    return points
