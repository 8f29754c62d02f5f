"""What a stored photo keeps of its metadata, and the opt-out that it may hold."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from imgsum.extract.images.image import read_photo, scaled_down
from imgsum.report.thumbnails import thumbnail
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure
from tests.extract.test_jpeg import PLAIN, PROFILE, SCAN, loaded, with_segment
from tests.support.pictures import data_mining, picture, saved, xmp

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF"]
CREATOR, RIGHTS = "Zoë Müller", "© 2026 Kiln & Co"
NOTICES = {Base.Artist: CREATOR, Base.Copyright: RIGHTS}
XMP = xmp(
    f"<dc:creator><rdf:Seq>\n <rdf:li>{CREATOR}</rdf:li></rdf:Seq></dc:creator>"
    '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© 2026 Kiln &amp; Co</rdf:li></rdf:Alt>'
    "</dc:rights><dc:description>SECRET</dc:description>"
)
THUMBNAIL = saved(picture(1, (16, 16)), comment="SECRET")


def read(data, convert=True):
    return read_photo(data, ImageLimits(convert=convert))


def camera_exif(turn=None):
    exif = Image.Exif()
    exif.update({tag: text.encode() for tag, text in NOTICES.items()})
    exif.update({Base.Orientation: turn} if turn else {})
    exif.update({Base.ImageDescription: "SECRET", Base.Model: "SECRET"})
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (51.0, 30.0, 2.0), GPS.GPSMapDatum: "SECRET"}
    private = Base.CameraOwnerName, Base.BodySerialNumber, Base.MakerNote, Base.UserComment
    exif[IFD.Exif] = dict.fromkeys(private, b"SECRET")
    return exif.tobytes()


def photoshop(encoding="utf-8"):
    def resource(number, body):
        return b"8BIM" + number.to_bytes(2) + bytes(2) + len(body).to_bytes(4) + body

    fields = {90: "SECRET", 80: CREATOR, 116: RIGHTS}
    values = {number: text.encode(encoding) for number, text in fields.items()}
    records = b"".join(bytes([0x1C, 2, n, 0, len(v)]) + v for n, v in values.items())
    return b"Photoshop 3.0\0" + resource(0x40C, THUMBNAIL) + resource(0x404, records)


def tags(jpeg, encoding="utf-8"):
    exif = Image.open(io.BytesIO(jpeg)).getexif()
    return {
        tag: value.encode("latin-1").decode(encoding) if isinstance(value, str) else value
        for tag, value in exif.items()
    }


def tagged(format, packet, size=(200, 150), **options):
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", packet.decode(), zip=True)
    return saved(picture(size=size), format, xmp=packet, pnginfo=texts, **options)


def from_a_phone():
    data = saved(
        picture(), exif=camera_exif(6) + THUMBNAIL, xmp=XMP, comment="SECRET", icc_profile=PROFILE
    )
    for marker, body in [
        (0xED, photoshop("latin-1")),
        (0xE0, b"JFXX\0\x10" + THUMBNAIL),
        (0xE2, b"MPF\0SECRET"),
        (0xE1, b"http://ns.adobe.com/xmp/extension/\0" + bytes(40) + b"SECRET"),
        (0xEB, b"SECRET"),
        (0xEE, b"SECRET"),
    ]:
        data = with_segment(marker, body, data)
    jfif = b"\xff\xe0\0\x16" + data[6:18] + b"\2\1SECRET"
    return data[:2] + jfif + b"SECRET" + data[20:-2] + b"\xff\xfe\0\x08SECRET\xff\xd9" + THUMBNAIL


PHONE = from_a_phone()


def test_only_the_orientation_profile_and_notices_stay_and_no_pixel_is_encoded_again():
    stored = read(PHONE).jpeg
    assert b"SECRET" not in stored and stored.count(b"\xff\xd8") == 1
    assert tags(stored) == NOTICES | {Base.Orientation: 6}
    assert Image.open(io.BytesIO(stored)).info["icc_profile"] == PROFILE
    assert stored.endswith(PLAIN[PLAIN.index(SCAN) :])
    assert loaded(stored).tobytes() == loaded(PLAIN).rotate(-90, expand=True).tobytes()


def test_a_reports_thumbnail_has_no_metadata():
    small = thumbnail(PHONE)
    assert b"SECRET" not in small and not Image.open(io.BytesIO(small)).getexif()


def test_a_scaled_photo_keeps_its_notices():
    small = scaled_down(PHONE, 100)[0]
    assert tags(small) == NOTICES and b"SECRET" not in small


@pytest.mark.parametrize("format", FORMATS)
def test_notices_are_kept_from_exif_and_xmp_in_every_format(format):
    for data in saved(picture(), format, exif=camera_exif()), tagged(format, XMP + b"\0 "):
        stored = read(data).jpeg
        assert tags(stored) == NOTICES
        assert b"SECRET" not in stored and read(stored).jpeg == stored


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_notices_are_kept_from_iptc(encoding):
    assert tags(read(with_segment(0xED, photoshop(encoding))).jpeg, encoding) == NOTICES


def test_notices_are_kept_from_a_pngs_texts():
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Author", CREATOR)
    texts.add_text("Copyright", RIGHTS, zip=True)
    assert tags(read(saved(picture(), "PNG", pnginfo=texts)).jpeg, "latin-1") == NOTICES


def test_notices_that_differ_are_all_kept():
    packet = xmp(
        "<dc:creator><rdf:Seq><rdf:li>Ann</rdf:li><rdf:li>Bo</rdf:li></rdf:Seq></dc:creator>"
    )
    stored = read(tagged("JPEG", packet, exif=camera_exif())).jpeg
    assert tags(stored)[Base.Artist] == f"{CREATOR}; Ann; Bo"


def test_a_notice_too_long_for_a_jpeg_costs_no_photo():
    stored = read(tagged("PNG", xmp(f"<dc:rights>{'word ' * 20_000}</dc:rights>"))).jpeg
    assert tags(stored)[Base.Copyright].startswith("word word") and read(stored).jpeg == stored


def test_an_orientation_in_xmp_alone_is_kept():
    stored = read(tagged("JPEG", xmp(attributes='xmlns:tiff="t" tiff:Orientation="8"'))).jpeg
    assert tags(stored) == {Base.Orientation: 8}


@given(st.dictionaries(st.integers(3, PHONE.index(PROFILE)), st.integers(0, 255), max_size=4))
def test_stripping_twice_changes_nothing(changes):
    once = read(bytes(changes.get(at, byte) for at, byte in enumerate(PHONE)))
    assert isinstance(once, Failure) or read(once.jpeg).jpeg == once.jpeg


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("size", "convert"), [((200, 150), True), ((40, 30), False)])
def test_the_data_mining_field_opts_out_in_every_format_and_size(format, size, convert):
    found = read(tagged(format, data_mining("PROHIBITED-AIMLTRAINING"), size), convert)
    assert found == Failure(Drop.OPTED_OUT, "plus:DataMining: DMI-PROHIBITED-AIMLTRAINING")


VALUE = "http://ns.useplus.org/ldf/vocab/DMI-PROHIBITED"


@pytest.mark.parametrize(
    ("packet", "opts_out"),
    [
        (data_mining("PROHIBITED"), True),
        (data_mining("PROHIBITED-GENAIMLTRAINING"), True),
        (data_mining("PROHIBITED-EXCEPTSEARCHENGINEINDEXING"), True),
        (data_mining("PROHIBITED-SEECONSTRAINT"), True),
        (data_mining("PROHIBITED").replace(b"plus:", b"ns1:"), True),
        (xmp(attributes=f"plus:DataMining = '{VALUE}'"), True),
        (xmp(f'<plus:DataMining rdf:resource="{VALUE}"/>'), True),
        (xmp(f'<a>R & D<plus:DataMining xmlns:plus="p">\n {VALUE}</plus:DataMining>'), True),
        (xmp("<plus:DataMining>Prohibited for AI/ML training</plus:DataMining>"), True),
        (data_mining("ALLOWED"), False),
        (data_mining("UNSPECIFIED"), False),
        (xmp(f"<plus:DataMining/><dc:description>{VALUE}</dc:description>"), False),
        (xmp(attributes='plus:DataMining="" dc:rights="Copying is prohibited"'), False),
    ],
    ids=range(13),
)
def test_the_values_and_spellings_of_the_data_mining_field(packet, opts_out):
    assert isinstance(read(tagged("JPEG", packet)), Failure) is opts_out


def test_the_data_mining_field_is_found_across_the_pieces_of_extended_xmp():
    packet, data = data_mining("PROHIBITED"), PLAIN
    cut = packet.index(b"DMI-")
    for piece in packet[cut:], packet[:cut]:
        data = with_segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0" + bytes(40) + piece, data)
    assert read(data).reason == Drop.OPTED_OUT
