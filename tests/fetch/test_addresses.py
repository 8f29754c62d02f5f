"""The guard as pure functions: nothing here opens a socket."""

from ipaddress import IPv6Address, ip_network

import ada_url
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.fetch.addresses import may_contact
from imgsum.fetch.targets import FetchError, target_of
from imgsum.schemas.drops import Drop

NOT_PUBLIC = """
0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.9 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
192.0.0.100 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1
fec0::1 ff0e::1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::a00:1 2002:a00:1:: 2001::1 2001:db8::1 name
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_are_not_public(address):
    assert not may_contact(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "172.32.0.1", "2606:2800:21f::1"])
def test_public_addresses(address):
    assert may_contact(address)


@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:0:0", "64:ff9b::"]))
def test_an_ipv4_address_inside_ipv6_is_judged_as_itself(address, prefix):
    assert may_contact(str(IPv6Address(prefix) + int(address))) == may_contact(str(address))


def test_an_allowed_network_admits_only_itself():
    allowed = [ip_network("10.1.0.0/16"), ip_network("fd00::/64")]
    assert all(may_contact(a, allowed) for a in ("10.1.2.3", "::ffff:10.1.2.3", "fd00::5"))
    assert not any(may_contact(a, allowed) for a in ("10.2.0.1", "127.0.0.1", "fd01::5"))


@pytest.mark.parametrize("host", ["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "①27.0.0.1."])
def test_each_spelling_of_an_address_is_seen_through(host):
    assert target_of(f"http://{host}/").origin.host == "127.0.0.1"


def test_a_target_is_what_a_browser_would_ask_for():
    target = target_of(" HTTPS://Bücher.test:443/a b/../é.jpg?w=1 2#top")
    assert target.url == "https://xn--bcher-kva.test/%C3%A9.jpg?w=1%202"
    assert target_of("http://[::1]:81").origin == (False, "::1", 81, "[::1]:81")
    assert target_of("https://[::1]").origin.port == 443


@pytest.mark.parametrize(
    "url",
    ["", "a.jpg", "file:///a", "ftp://a.test/", "data:,//a", "http://", "http://u:p@a.test/"],
)
def test_bad_urls(url):
    with pytest.raises(FetchError) as error:
        target_of(url)
    assert error.value.reason is Drop.FETCH_BAD_URL


@given(
    st.sampled_from(["", "http://", "http://a.test/", "http://a.test?"]), st.text(st.characters())
)
def test_no_url_can_break_out_of_a_request_line(start, rest):
    try:
        target = target_of(start + rest + "\0\r\n x")
    except FetchError as error:
        assert error.detail.encode()
    else:
        assert all("!" <= character <= "~" for character in target.url)


@given(st.sampled_from(["a.test", "A_b.test.:80", "0x7f.1:443"]), st.text("/./?aZ_~,=&+-%2e"))
def test_a_plain_url_is_read_as_the_parser_reads_it(host, path):
    url = f"http://{host}/{path}"
    assert target_of(url).url == ada_url.normalize_url(url)
