import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.personal import public_url, without_contacts

SHOP = "https://ash.example"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Write to a.b+c@shop.co.uk.", "Write to [e-mail]."),
        ("mailto:Zoë@café.example?x", "mailto:[e-mail]?x"),
        ("Boots | Call us on 9555 0132 today", "Boots | Call us on [phone] today"),
        ("Rugs - WhatsApp: 9876543210", "Rugs - WhatsApp: [phone]"),
        ("Rugs Tel.555-0132.", "Rugs Tel.[phone]."),
        ("Tel.+44 20 7946 0958, WhatsApp+919876543210", "Tel.[phone], WhatsApp[phone]"),
        ("Mobile: 9876543210 or cell 4155550132", "Mobile: [phone] or cell [phone]"),
        ("Rugs...415-555-0132, wa.me/447700900123", "Rugs...[phone], wa.me/[phone]"),
    ],
)
def test_contacts_leave_a_text(text, left):
    assert without_contacts(text) == left


PHONES = """+44 (0)20 7946 0958|+14155550132|+1 (415) 555-0132|(415) 555-0132|(415)555-0132
|415.555.0132|1-800-555-0132|1-800-EXAMPLE|020 7946 0958|07700 900123
|07700900123|(02) 5550 1234|0491 570 156
|1300 555 012|01 99 00 12 34|+91-98765-43210|(+49) 30 901820|415 555 0132|(415)5550132
|415/555-0132|800-555-0132x12|0044 20 7946 0958"""


@pytest.mark.parametrize("number", PHONES.replace("\n", "").split("|"))
def test_a_phone_number_goes_however_it_is_written(number):
    assert without_contacts(f"Boots | {number}, Leeds") == "Boots | [phone], Leeds"


@pytest.mark.parametrize(
    "text",
    [
        "boot@2x.png and boot@2x.min.JPG",
        "3 @ 4.50, @shop, model@1a2b",
        "Rug 120 x 170 cm, 100-240 V, 2026-06-01T00:00:00Z, $1 290.00",
        "EAN 4006381333931, ISBN 978-0-306-40615-7, part 90915-10003 and AB-415-555-0132",
        "Item 031452 100's case, for models 08120 08121 0812 4400mAh",
        "Phone case 2024 2025, lenses +1.00 +1.50 +2.00, sizes 36 38 40 42 44",
    ],
)
def test_other_numbers_stay(text):
    assert without_contacts(text) == text


@pytest.mark.parametrize(
    ("url", "left"),
    [
        ("/boots?cPath=3&osCsid=ab12cd", "/boots?cPath=3"),
        ("/boots;jsessionid=A1.node2?page=2", "/boots?page=2"),
        ("/(S(lit3py55t21z5v55vlm25s55))/boots.aspx", "/boots.aspx"),
        ("/boots?PHPSESSID=1&session_id=2&access_token=3&gclid=4&sig=5", "/boots"),
        ("/boots?from=ann%40mail.example&sort=a+b", "/boots?sort=a+b"),
        ("/lists/ann@mail.example/boots#token=abc", "/lists/-/boots"),
        (f"/boots?s={'a1' * 16}&XTCsid={'b2' * 13}&ci_session=x&s=red", "/boots?s=red"),
        ("/boots?next=%2Fa%3Ftoken%3Dx&back=%2Fa%3Fp%3D2", "/boots?back=%2Fa%3Fp%3D2"),
        ("/boots?ann@mail.example", "/boots"),
        ("/boots?sid=12&q=a,b%20c&x#top", "/boots?sid=12&q=a,b%20c&x#top"),
    ],
)
def test_sessions_and_addresses_leave_a_url(url, left):
    assert public_url(SHOP + url) == SHOP + left
    assert public_url(SHOP.replace("//", "//ann:secret@") + url) == SHOP + left


@pytest.mark.parametrize("url", ["/a@2x.jpg?v=1&s=9f", "/a.jpg?sig=9f", "/o/a?alt=media&token=9f"])
def test_a_photo_keeps_what_it_is_fetched_by(url):
    assert public_url(f"{SHOP}{url}&zenid=1", is_photo=True) == SHOP + url


@given(st.lists(st.sampled_from([*"/?&=;#@%a1.", "sid", "a@b.example", "%40"])).map("".join))
def test_a_public_url_stays_as_it_is(rest):
    once = public_url(f"{SHOP}/{rest}")
    assert public_url(once) == once
