from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.urls import schemeless_key, site_of, url_key
from imgsum.schemas.hosts import without_www


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://Shop.Example:443/a.jpg#zoom", "https://shop.example/a.jpg"),
        ("http://shop.example:80", "http://shop.example/"),
        ("https://shop.example/a b,é.jpg?w=1|2", "https://shop.example/a%20b%2c%C3%A9.jpg?w=1%7C2"),
        ("https://bücher.example/x/../a.jpg", "https://xn--bcher-kva.example/a.jpg"),
    ],
)
def test_spellings_of_one_url_meet(one, other):
    assert url_key(one) == url_key(other)


@pytest.mark.parametrize("other", ["/A.jpg?v=1", "/a.jpg?v=2", ":8443/a.jpg?v=1", "/a.jpg"])
def test_different_urls_stay_apart(other):
    assert url_key("https://shop.example/a.jpg?v=1") != url_key(f"https://shop.example{other}")


@given(st.text(st.characters(categories=["L", "N", "Zs"], include_characters=",+&=~'()[]|")))
def test_escaping_never_matters(name):
    base = "https://shop.example/p"
    assert url_key(f"{base}{name}.jpg") == url_key(f"{base}{quote(name, safe='')}.jpg")


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.shop.co.uk/a", "shop.co.uk"),
        ("https://EU.Shop.com./a", "shop.com"),
        ("https://one.myshopify.com/", "one.myshopify.com"),
        ("http://127.0.0.1:8000/", "127.0.0.1"),
        ("http://localhost/", "localhost"),
        ("not a url", ""),
    ],
)
def test_site(url, site):
    assert site_of(url) == site


@pytest.mark.parametrize("www", ["www", "www1", "www2", "www02", "www-2", "ww2", "ww", "www.www2"])
def test_www_and_its_like_are_one_host(www):
    assert without_www(f"{www}.shop.co.uk") == "shop.co.uk"
    assert schemeless_key(f"https://{www.upper()}.shop.com:81/www.a") == "shop.com:81/www.a"


@pytest.mark.parametrize(
    "host",
    ["ww2.com", "ww2.co.uk", "www2.myshopify.com", "wwwshop.a.com", "eu.www.a.com", "www", ""],
)
def test_other_hosts_stay_whole(host):
    assert without_www(host) == host
