import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.fetch.cdns import cdn_url, is_blurred, named_format

# Released datasets are restored through these, so none may change.
REWRITTEN = """
a.test/cdn/shop/files/b.png?v=1&width=165&height=165&crop=center
a.test/cdn/shop/files/b.png?v=1&width=800&format=jpg

cdn.shopify.com/s/files/1/02/products/b_180x@2x.jpg?v=1
cdn.shopify.com/s/files/1/02/products/b.jpg?v=1&width=800

a.test/cdn/shop/files/b_600x600.webp
a.test/cdn/shop/files/b_600x600.webp?format=jpg

static.wixstatic.com/media/1_b~mv2.png/v1/fill/w_250,h_250,q_30,blur_30,enc_auto/1_b~mv2.png
static.wixstatic.com/media/1_b~mv2.png/v1/fit/w_800,h_800/file.jpg

images.squarespace-cdn.com/content/v1/1/2/b+c.jpg
images.squarespace-cdn.com/content/v1/1/2/b+c.jpg?format=750w

a.imgix.net/b.png?auto=format&w=40&h=40&blur=200&ar=1%3A1
a.imgix.net/b.png?ar=1%3A1&w=800&fm=jpg

res.cloudinary.com/a/image/upload/e_trim/w_50,e_blur:900,f_auto/v12/b.png
res.cloudinary.com/a/image/upload/e_trim/c_limit,w_800,f_jpg/v12/b.png

a.test/is/image/Shop/b?$tile$&fmt=webp&wid=200&hei=200
a.test/is/image/Shop/b?$tile$&wid=800&fmt=jpeg

a.test/dw/image/v2/AB_PRD/on/demandware.static/b.png?sw=90&sh=90
a.test/dw/image/v2/AB_PRD/on/demandware.static/b.jpg?sfrm=png&sw=800

cdn11.bigcommerce.com/s-a1/images/stencil/80w/products/1/2/b.jpg?c=2
cdn11.bigcommerce.com/s-a1/images/stencil/800w/products/1/2/b.jpg?c=2

i0.wp.com/a.test/b.jpg?resize=100%2C100&ssl=1
i0.wp.com/a.test/b.jpg?ssl=1&w=800

a.test/cdn-cgi/image/w=64,f=avif/img/b.png
a.test/cdn-cgi/image/width=800,format=jpeg/img/b.png

a.test/_next/image?url=%2Fb.jpg&w=3840&q=75
a.test/_next/image?url=%2Fb.jpg&q=75&w=828
"""
PAIRS = [[f"https://{url}" for url in pair.split()] for pair in REWRITTEN.split("\n\n")]


@pytest.mark.parametrize(("url", "better"), PAIRS)
def test_a_cdn_is_asked_for_a_jpeg_of_good_size(url, better):
    assert cdn_url(url) == cdn_url(better) == better
    assert not is_blurred(better) and not named_format(better)


@pytest.mark.parametrize(
    "url",
    [
        "a.test/cdn/shop/files/b.jpg?v=1&width=640",
        "cdn.shopify.com/s/files/1/02/products/b_grande.jpeg",
        "a.imgix.net/b.png?w=40&s=0f3a",
        "res.cloudinary.com/a/image/upload/s--Ab3--/w_50/b.png",
        "a.test/files/b_100x100.png?width=100",
        "a.test/image/upload/b.png",
        "[/",
    ],
)
def test_a_good_or_signed_or_unknown_url_stays(url):
    assert cdn_url(f"https://{url}") == f"https://{url}"


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("b.PNG?v=2#top", "PNG"),
        ("b.jpg.png", "PNG"),
        ("b.gif", "GIF"),
        ("_next/image?url=%2Fb.png%3Fv%3D1&w=640", "PNG"),
        ("b.png?fm=jpg", None),
        ("f_auto,w_600/b.png", None),
        ("b.png.jpg", None),
        ("b.webp", None),
        ("png", None),
    ],
)
def test_the_format_that_a_name_is_sure_of(path, name):
    assert named_format(f"https://a.test/{path}") == name


@pytest.mark.parametrize(
    ("path", "blurred"),
    [
        ("b.jpg?w=200&blur=50", True),
        ("w_200,e_blur:900/b.jpg", True),
        ("b-lqip.jpg", True),
        ("b.jpg?blur=0", False),
        ("primer/blur_30.jpg", False),
        ("blur-stick.jpg", False),
    ],
)
def test_blurred_placeholders(path, blurred):
    assert is_blurred(f"https://a.test/{path}") is blurred


@given(st.sampled_from(PAIRS), st.integers(0, 80), st.text("/?&=_,.%#x1w²", max_size=12))
def test_a_rewritten_url_stays_on_its_host(pair, cut, noise):
    host, path = pair[0].removeprefix("https://").split("/", 1)
    url = f"https://{host}/{path[:cut]}{noise}{path[cut:]}"
    assert cdn_url(url).startswith(f"https://{host}/")
