"""A JPEG file: whether all its data is there, and the file without its private metadata.

Pillow paints missing data grey silently, so the pixels come from libjpeg-turbo through simplejpeg,
which passes the decoder's warnings on.
"""

import io
import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import simplejpeg
from PIL import Image, JpegImagePlugin

from imgsum.extract.images import convert
from imgsum.extract.images.metadata import Notices, exif_block, notices_in

# Each scan is a pass over the whole image. Encoders write about ten.
MAX_SCANS = 100
MAX_SEGMENTS = 10_000

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), 0xC2
_SCAN, _TABLES, _APP0, _APP1, _ADOBE, _COMMENT = 0xDA, 0xDB, 0xE0, 0xE1, 0xEE, 0xFE
_RESTART_INTERVAL, _APP2, _APP13 = 0xDD, 0xE2, 0xED
_EXIF, _PROFILE, _PHOTOSHOP = b"Exif\0\0", b"ICC_PROFILE\0", b"Photoshop 3.0\0"
_XMP, _MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
# Each further piece of XMP starts with an id, the whole length and its own offset.
_MORE_XMP_HEADER_BYTES = 40
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_EVERY_COEFFICIENT = bytes([0, 63, 0])
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
# Some encoders pad the last scan. More than this left over means that the decoder lost its place.
_MAX_PADDING = 32


class BrokenImageError(ValueError):
    pass


class _Segment(NamedTuple):
    marker: int
    body: bytes
    coded: bytes = b""
    """The compressed pixels that follow a scan's header."""

    def __bytes__(self) -> bytes:
        size = (len(self.body) + 2).to_bytes(2)
        return bytes([0xFF, self.marker]) + size + self.body + self.coded

    @property
    def is_metadata(self) -> bool:
        return _APP0 <= self.marker <= _APP0 + 15 or self.marker == _COMMENT

    @property
    def names_colour_space(self) -> bool:
        return (self.marker, self.body[:5]) in ((_APP0, b"JFIF\0"), (_ADOBE, b"Adobe"))


class Jpeg:
    """Parses the headers only. `data` is the file to store, with just its compressed pixels, colour
    information, orientation and notices. `notices`, if given, replace the file's own."""

    def __init__(self, data: bytes, notices: Notices | None = None) -> None:
        self._segments = list(_segments(data))
        frame = next((s for s in self._segments if s.marker in _FRAMES), None)
        if not frame or len(frame.body) < 9:
            raise BrokenImageError("it has no frame header")
        self._frame = frame
        self._size = int.from_bytes(frame.body[3:5]), int.from_bytes(frame.body[1:3])
        exif = b"".join(self._bodies(_APP1, _EXIF))
        more_xmp = (body[_MORE_XMP_HEADER_BYTES:] for body in self._bodies(_APP1, _MORE_XMP))
        self.xmp = b"".join([*self._bodies(_APP1, _XMP), *more_xmp])
        iptc = b"".join(self._bodies(_APP13, _PHOTOSHOP))
        blocks = {"exif": exif, "xmp": self.xmp, "iptc": iptc}
        self.notices = notices_in(blocks) if notices is None else notices
        holder = Image.Image()
        holder.info.update(blocks.items())
        self._orientation = convert.orientation_of(holder)
        self.data = self._stripped()
        try:
            self._opened()
        except Exception as error:
            raise BrokenImageError(str(error)) from error

    @property
    def shown_size(self) -> tuple[int, int]:
        width, height = self._size
        return (height, width) if self._orientation >= 5 else (width, height)

    @property
    def quantization_tables(self) -> bytes:
        return b"".join(segment.body for segment in self._segments if segment.marker == _TABLES)

    def miniatures(self, side: int) -> list[Image.Image]:
        """The photo upright and squeezed into a square: in its stored levels, and then in sRGB if
        it has a colour profile. Raises unless all its data is there.

        Decoding at an eighth of the size still reads every byte, at a fraction of the cost.
        """
        self._check_scans()
        shrink = next((n for n in (8, 4, 2) if min(self._size) >= n * side), 1)
        images = [self._decoded(shrink)]
        self._check_restarts()
        file = self._opened()
        if profile := file.info.get("icc_profile"):
            levels = images[0]
            if file.mode == "CMYK":  # simplejpeg has turned the inks into RGB without the profile.
                file.draft(None, (self._size[0] // shrink, self._size[1] // shrink))
                levels = file
            images.append(convert.on_white(levels.convert(file.mode), profile))
        box = 0, 0, self._size[0] / shrink, self._size[1] / shrink
        squares = (image.resize((side, side), Image.Resampling.BILINEAR, box) for image in images)
        return [convert.upright(square, self._orientation) for square in squares]

    def resized(self, size: tuple[int, int]) -> bytes:
        """An upright, resized JPEG. It keeps the RGB levels and profile, so colours do not
        shift."""
        file = self._opened()
        width, height = size[::-1] if self._orientation >= 5 else size
        drafted = file.draft(None, (2 * width, 2 * height))
        try:
            small = file.resize((width, height), Image.Resampling.LANCZOS, drafted and drafted[1])
        except OSError as error:
            raise BrokenImageError(str(error)) from error
        return self._encoded(convert.upright(small, self._orientation))

    def edited(self, edit: Callable[[Image.Image], None]) -> bytes:
        """The JPEG after `edit` has changed its upright pixels in place."""
        image = convert.upright(self._opened().copy(), self._orientation)
        edit(image)
        return self._encoded(image)

    def preview(self, max_side: int) -> Image.Image:
        """The photo upright and in RGB, quickly scaled down to at most `max_side`."""
        file = self._opened()
        try:
            file.thumbnail((max_side, max_side), Image.Resampling.BILINEAR, reducing_gap=1)
            return convert.upright(file.convert("RGB"), self._orientation)
        except OSError as error:
            raise BrokenImageError(str(error)) from error

    def _encoded(self, image: Image.Image) -> bytes:
        """New pixels in this file's levels, as a JPEG with its profile and notices."""
        profile = self._opened().info.get("icc_profile")
        if image.mode == "CMYK":
            image, profile = convert.on_white(image, profile), None
        return Jpeg(convert.encoded(image, profile), self.notices).data

    def _opened(self) -> JpegImagePlugin.JpegImageFile:
        return JpegImagePlugin.JpegImageFile(io.BytesIO(self.data))

    def _bodies(self, marker: int, name: bytes) -> list[bytes]:
        named = (s.body for s in self._segments if s.marker == marker and s.body.startswith(name))
        return [body.removeprefix(name) for body in named]

    def _stripped(self) -> bytes:
        """Only known segments stay, since makers put serial numbers and previews in their own."""
        kept = []
        for segment in self._segments:
            if not segment.is_metadata:
                kept.append(segment)
            elif segment.names_colour_space and len(segment.body) >= 12:
                # JFIF goes on with a thumbnail's width, height and pixels.
                no_thumbnail = b"\0\0" if segment.marker == _APP0 else b""
                kept.append(segment._replace(body=segment.body[:12] + no_thumbnail))
        exif = exif_block(self._orientation, self.notices)
        added = [_Segment(_APP1, exif)] if exif else []
        pieces = self._bodies(_APP2, _PROFILE)
        added += [_Segment(_APP2, _PROFILE + piece) for piece in pieces if len(piece) > 2]
        first = int(kept[0].marker in (_APP0, _ADOBE))
        return _joined(kept[:first] + added + kept[first:])

    def _check_scans(self) -> None:
        """Raises if scans are missing. The decoder gives no warning of a file cut between two
        scans."""
        if self._frame.marker not in (*_SEQUENTIAL, _PROGRESSIVE):
            raise BrokenImageError("it is arithmetic-coded or lossless, which few loaders read")
        scans = [segment.body for segment in self._plain() if segment.marker == _SCAN]
        if len(scans) > MAX_SCANS:
            raise BrokenImageError(f"it has {len(scans):,} scans, and the limit is {MAX_SCANS}")
        missing = {(component, n) for component in self._frame.body[6::3] for n in range(64)}
        for scan in scans:
            if len(scan) >= 6 and not scan[-1] & 0x0F:  # It holds its coefficients' last bit.
                missing -= {(c, n) for c in scan[1:-3:2] for n in range(scan[-3], scan[-2] + 1)}
        if missing:
            raise BrokenImageError("its last scans are missing")

    def _check_restarts(self) -> None:
        """Raises if restart intervals are missing, which the decoder misses if zeros replace them.

        Call it only after the file has decoded, since it trusts the headers.
        """
        interval = 0
        for segment in self._segments:
            if segment.marker == _RESTART_INTERVAL:
                interval = int.from_bytes(segment.body)
            elif segment.marker == _SCAN and interval:
                intervals = len(_RESTART.findall(segment.coded)) + 1
                if intervals * interval < self._units_in(segment):
                    raise BrokenImageError("its last restart intervals are missing")

    def _units_in(self, scan: _Segment) -> int:
        """The number of minimum coded units (MCUs) that a complete scan holds."""
        body = self._frame.body
        sampling = [divmod(factors, 16) for factors in body[7::3]]
        finest = map(max, zip(*sampling, strict=True))
        own = sampling[body[6::3].index(scan.body[1])] if scan.body[0] == 1 else (1, 1)
        axes = zip(self._size, own, finest, strict=True)
        return math.prod(math.ceil(length * factor / (8 * most)) for length, factor, most in axes)

    def _plain(self) -> Iterator[_Segment]:
        """The segments with harmless oddities fixed, since the decoder reports only one warning."""
        for segment in self._segments:
            if segment.marker == _SCAN and self._frame.marker in _SEQUENTIAL:
                yield segment._replace(body=segment.body[:-3] + _EVERY_COEFFICIENT)
            elif segment.marker == _APP0 and segment.names_colour_space:
                yield segment._replace(body=b"JFIF\0\1\1\0\0\1\0\1\0\0")
            elif not segment.is_metadata or segment.names_colour_space:
                yield segment

    def _decoded(self, shrink: int, strict: bool = True) -> Image.Image:
        plain = _joined(list(self._plain()))
        width, height = (math.ceil(length / shrink) for length in self._size)
        try:
            pixels = simplejpeg.decode_jpeg(
                plain, min_width=width, min_height=height, strict=strict
            )
        except ValueError as error:
            if strict and _is_padding(str(error), plain):
                return self._decoded(shrink, strict=False)
            if "subsampling level" in str(error):
                return _decoded_by_pillow(plain).reduce(shrink)
            raise BrokenImageError(str(error)) from error
        return Image.fromarray(pixels)


def _segments(data: bytes) -> Iterator[_Segment]:
    """The segments up to the first end marker, after which phones put previews and depth maps."""
    found = _MARKER.search(data, len(_START))
    for _ in range(MAX_SEGMENTS):
        if not found or found[0] == _END:
            return
        marker, start = found[0][1], found.end()
        end = start + max(int.from_bytes(data[start : start + 2]), 2)
        found = _MARKER.search(data, end)
        coded = data[end : found and found.start()] if marker == _SCAN else b""
        yield _Segment(marker, data[start + 2 : end], coded)
    raise BrokenImageError(f"it has more than {MAX_SEGMENTS:,} segments")


def _joined(segments: list[_Segment]) -> bytes:
    return b"".join([_START, *map(bytes, segments), _END])


def _decoded_by_pillow(plain: bytes) -> Image.Image:
    """Decodes the rare sampling factors that simplejpeg refuses. To detect a truncated scan, it
    decodes again with extra bytes, which change the picture only if data was missing."""
    padded = plain.removesuffix(_END) + bytes(range(255)) + _END
    try:
        files = (JpegImagePlugin.JpegImageFile(io.BytesIO(data)) for data in (plain, padded))
        image, other = (file.convert("RGB") for file in files)
    except (OSError, SyntaxError) as error:
        raise BrokenImageError(str(error)) from error
    if image.tobytes() != other.tobytes():
        raise BrokenImageError("its last scan is cut short")
    return image


def _is_padding(warning: str, data: bytes) -> bool:
    """Whether the decoder only found spare bytes after the last pixel."""
    if not (left_over := _LEFT_OVER.search(warning)):
        return False
    count = int(left_over[1])
    zeros = len(data) - len(_END) - len(data[: -len(_END)].rstrip(b"\0"))
    # If the decoder consumed many trailing zeros as pixels, they replaced data that is lost.
    return abs(count - zeros) <= _MAX_PADDING
