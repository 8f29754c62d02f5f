import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from imgsum.extract.images import convert, png
from imgsum.extract.images.image import read_photo
from imgsum.schemas.settings.images import ImageLimits
from tests.support.pictures import picture

DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
KINDS = [(colour_type, depth) for colour_type, depths in DEPTHS.items() for depth in depths]
ADAM7 = list(
    zip(*[map(int, row) for row in ("0402010", "0040201", "8844221", "8884422")], strict=True)
)


def chunk(name, body=b"", checksum=None):
    return len(body).to_bytes(4) + name + body + (checksum or zlib.crc32(name + body).to_bytes(4))


def start(width, height, depth=8, colour_type=2, interlaced=False):
    fields = struct.pack(">IIBBxxB", width, height, depth, colour_type, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", fields)


def rows_of(samples, depth=8, interlaced=False):
    rows = []
    for left, top, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across]:
            bits = np.unpackbits(row.astype(">u2").ravel().view("u1")).reshape(-1, 16)[:, -depth:]
            rows += [b"\0" + np.packbits(bits).tobytes()] if row.size else []
    return rows


HEAD, END, WRONG = start(200, 150), chunk(b"IEND"), b"\1\2\3\4"
ROWS = b"".join(rows_of(np.asarray(picture())))
STREAM = zlib.compress(ROWS)
PIXELS = chunk(b"IDAT", STREAM)
HUGE = zlib.compress(b"x" * 3_000_000)


def read(data):
    return read_photo(data, ImageLimits(convert=True))


ODD_CHUNKS = {
    "huge compressed text": chunk(b"zTXt", b"Comment\0\0" + HUGE),
    "huge XMP": chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + HUGE),
    "much text in all": chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(10**6))) * 70,
    "a huge profile": chunk(b"iCCP", b"icc\0\0" + HUGE),
    "a profile that is not compressed": chunk(b"iCCP", b"icc\0\0plain"),
    "a profile of unknown compression": chunk(b"iCCP", b"icc\0\7" + zlib.compress(b"x")),
    "text of unknown compression": chunk(b"zTXt", b"Comment\0\7x"),
    "EXIF that is not hexadecimal": chunk(b"tEXt", b"Raw profile type exif\0\nexif\n2\nzz\xff"),
    "an animation without frames": chunk(b"acTL", struct.pack(">II", 3, 0)),
    "a frame out of order": chunk(b"fcTL", bytes([9] * 26)),
    "a needless palette": chunk(b"PLTE", b"ab"),
    **{
        f"a short {name}": chunk(name.encode(), b"\1")
        for name in ("pHYs", "gAMA", "cHRM", "tRNS", "iCCP", "iTXt", "eXIf", "acTL", "fdAT")
    },
    "an empty sRGB": chunk(b"sRGB"),
    **{
        f"a wrong checksum on {name}": chunk(name.encode(), bytes(6), WRONG)
        for name in ("iCCP", "tEXt", "pHYs", "tRNS", "prVt")
    },
}
ODD_FILES = {
    "no end marker": HEAD + PIXELS,
    "half an end marker": HEAD + PIXELS + END[:6],
    "a wrong checksum on the end marker": HEAD + PIXELS + chunk(b"IEND", b"", WRONG),
    "no checksums after the last row": HEAD + PIXELS[:-8],
    "a cut chunk after the pixels": HEAD + PIXELS + chunk(b"tEXt", b"Comment\0text")[:-7],
    "junk after the pixels": HEAD + PIXELS + b"<!-- 0.02 s -->",
    "a wrong checksum on the pixels' chunk": HEAD + chunk(b"IDAT", STREAM, WRONG) + END,
    "a wrong checksum on the stream": HEAD + chunk(b"IDAT", STREAM[:-4] + WRONG) + END,
    "too small a window": HEAD + chunk(b"IDAT", b"\x08\x1d" + STREAM[2:]) + END,
    "spare rows": HEAD + chunk(b"IDAT", zlib.compress(ROWS * 2)) + END,
    "tiny and empty chunks": HEAD
    + b"".join(chunk(b"IDAT", part) for part in (b"", STREAM[:1], b"", STREAM[1:]))
    + END,
    **{f"{name}, first": HEAD + odd + PIXELS + END for name, odd in ODD_CHUNKS.items()},
    **{f"{name}, last": HEAD + PIXELS + odd + END for name, odd in ODD_CHUNKS.items()},
}


@pytest.mark.parametrize("oddity", ODD_FILES)
def test_whole_pixels_give_the_same_photo_whatever_surrounds_them(oddity):
    assert read(ODD_FILES[oddity]).jpeg == convert.encoded(picture())


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("colour_type", "depth"), KINDS)
@pytest.mark.parametrize("size", [(1, 1), (3, 9), (21, 13)])
def test_every_kind_is_read_whole_and_refused_short(size, colour_type, depth, interlaced):
    most, channels = (1 << depth) - 1, {2: 3, 4: 2, 6: 4}.get(colour_type, 1)
    grey = np.random.default_rng(0).integers(0, most + 1, size[::-1])
    samples = np.stack([grey] * channels, axis=2)
    if colour_type >= 4:
        samples[..., -1] = most
    head = start(*size, depth, colour_type, interlaced)
    if colour_type == 3:
        head += chunk(b"PLTE", bytes(n * 255 // most for n in range(most + 1) for _ in "rgb"))
    rows = rows_of(samples, depth, interlaced)

    def opened(data):
        return png.opened(head + chunk(b"IDAT", zlib.compress(data)) + END)

    shown = np.asarray(convert.as_shown(opened(b"".join(rows))))
    assert abs(shown - grey[..., None] * 255 / most).max() <= 1
    for short in b"".join(rows[:-1]), b"".join(rows[: len(rows) // 2]), b"".join(rows)[:-1]:
        with pytest.raises(ValueError, match="missing"):
            opened(short)


@pytest.mark.parametrize(("colour_type", "depth"), [kind for kind in KINDS if kind[0] < 3])
def test_the_transparent_colour_is_white_at_every_depth(colour_type, depth):
    clear, channels = ((1 << depth) - 1) // 3, colour_type + 1
    samples = np.array([[[clear] * channels, [0 if clear else 1] * channels]])
    pixels = chunk(b"IDAT", zlib.compress(b"".join(rows_of(samples, depth))))
    data = start(2, 1, depth, colour_type) + chunk(b"tRNS", clear.to_bytes(2) * channels) + pixels
    shown = np.asarray(convert.as_shown(png.opened(data)))
    assert shown[0, :, 0].tolist() == [255, 0 if clear else 255]


STORED = chunk(b"IDAT", zlib.compress(ROWS, 0))
BROKEN_FILES = {
    "a clean end after most rows": HEAD + chunk(b"IDAT", zlib.compress(ROWS[: 601 * 120])) + END,
    "a changed pixel": HEAD + STORED[:99] + bytes([STORED[99] ^ 128]) + STORED[100:] + END,
    "zeros for the last rows": HEAD + STORED[:-5000] + bytes(5012),
    "a changed header": HEAD[:-4] + WRONG + PIXELS + END,
    "no palette": start(200, 150, 8, 3) + chunk(b"IDAT", zlib.compress(bytes(201 * 150))) + END,
    "no pixels": HEAD + END,
    "no header": HEAD[:8],
}


@pytest.mark.parametrize("damage", BROKEN_FILES)
def test_lost_or_changed_pixels_are_broken(damage):
    assert read(BROKEN_FILES[damage]).reason == "image_broken"


def test_a_claimed_size_is_refused_before_decoding():
    assert read(start(60_000, 60_000) + PIXELS + END).reason == "image_too_large"


def test_the_orientation_in_imagemagicks_text_chunk_is_applied():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    text = f"\nexif\n{len(exif.tobytes()):8}\n{exif.tobytes().hex()}\n".encode()
    photo = read(HEAD + PIXELS + chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(text)))
    assert (photo.width, photo.height) == (150, 200)


@given(st.sampled_from([b"iCCP", b"iTXt", b"zTXt", b"eXIf", b"sBIT", b"fcTL"]), st.binary())
def test_no_metadata_spoils_the_pixels(name, body):
    shown = convert.as_shown(png.opened(HEAD + chunk(name, body) + PIXELS + END))
    assert shown.tobytes() == picture().tobytes()
