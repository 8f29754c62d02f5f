import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.fetch.cdns import cdn_url, is_blurred, named_format
from imgsum.fetch.former_cdns import former_cdn_url, lacks_edits

# Released datasets are restored through these, so none may change.
REWRITTEN = """
a.test/cdn/shop/files/b.png?v=1&width=165
a.test/cdn/shop/files/b.png?v=1&width=800&format=jpg

a.test/cdn/shop/files/b.png?v=1&width=160&height=200&crop=top
a.test/cdn/shop/files/b.png?v=1&crop=top&width=800&height=1000&format=jpg

cdn.shopify.com/s/files/1/02/products/b_180x@2x.jpg?123
cdn.shopify.com/s/files/1/02/products/b.jpg?123&width=800

cdn.shopify.com/s/files/1/02/products/b_200x100_crop_top@2x.jpg?v=1
cdn.shopify.com/s/files/1/02/products/b_800x400_crop_top.jpg?v=1

a.test/cdn/shop/files/b_600x600.webp
a.test/cdn/shop/files/b_600x600.webp?format=jpg

static.wixstatic.com/media/1_b~mv2.png/v1/fit/w_250,h_250,q_30,blur_30,enc_auto/1_b~mv2.png
static.wixstatic.com/media/1_b~mv2.png/v1/fit/w_800,h_800/file.jpg

static.wixstatic.com/media/b.png/v1/fill/w_375%2Ch_250%2Cfp_0.2_0.5%2Cq_30%2Cblur_30/b.png
static.wixstatic.com/media/b.png/v1/fill/w_375,h_250,fp_0.2_0.5/file.jpg

static.wixstatic.com/media/b.png/v1/crop/x_9,y_0,w_600,h_300/fill/w_100,h_50,al_c,blur_2/b.png
static.wixstatic.com/media/b.png/v1/crop/x_9,y_0,w_600,h_300/fill/al_c,w_600,h_300/file.jpg

static.wixstatic.com/media/b.png/v1/fit/w_300,h_300,wm_1_logo.png-50-c-20,enc_auto/b.png
static.wixstatic.com/media/b.png/v1/fit/w_300,h_300,wm_1_logo.png-50-c-20/file.jpg

images.squarespace-cdn.com/content/v1/1/2/b+c.jpg
images.squarespace-cdn.com/content/v1/1/2/b+c.jpg?format=750w

a.imgix.net/b.png?auto=format%2Credeye&w=40&h=40&rect=0,0,900,700
a.imgix.net/b.png?rect=0,0,900,700&w=800&fit=max&auto=redeye&fm=jpg

a.imgix.net/b.png?w=200&h=100&fit=crop&dpr=2
a.imgix.net/b.png?w=800&h=400&fit=min&fm=jpg

a.imgix.net/b.png?w=200&h=100&fit=crop&crop=top&auto=format
a.imgix.net/b.png?w=200&h=100&fit=crop&crop=top&fm=jpg

a.imgix.net/b.png?w=200&mark=logo.png&px=9
a.imgix.net/b.png?w=200&mark=logo.png&px=9&fm=jpg

images.ctfassets.net/a/b.png?w=200&fm=webp
images.ctfassets.net/a/b.png?w=200&fm=jpg

res.cloudinary.com/a/image/upload/c_scale,w_50/f_auto,q_auto/v12/b.png
res.cloudinary.com/a/image/upload/c_limit,w_800,f_jpg/v12/b.png

res.cloudinary.com/a/image/upload/c_fill,g_south,w_300,h_200/my_folder/b.png
res.cloudinary.com/a/image/upload/g_south,c_fill,ar_300:200/c_limit,w_800,f_jpg/my_folder/b.png

res.cloudinary.com/a/image/upload/w_300,e_blur_faces:900,f_auto/v12/b.png
res.cloudinary.com/a/image/upload/w_300,e_blur_faces:900/c_limit,w_800,f_jpg/v12/b.png

res.cloudinary.com/a/image/upload/w_300/c_crop,x_9,y_9,w_200,h_150/l_logo,w_50/fl_layer_apply/b
res.cloudinary.com/a/image/upload/w_300/c_crop,x_9,y_9,w_200,h_150/l_logo,w_50/fl_layer_apply/\
c_limit,w_800,f_jpg/b

a.test/is/image/Shop/b?fmt=webp&wid=200&hei=200
a.test/is/image/Shop/b?wid=800&fit=constrain&fmt=jpeg

a.test/is/image/Shop/b?$tile$&fmt=webp&wid=200&hei=200
a.test/is/image/Shop/b?$tile$&wid=200&hei=200&fmt=jpeg

a.test/dw/image/v2/AB_PRD/on/demandware.static/b.png?sw=90&sh=90&sm=fit
a.test/dw/image/v2/AB_PRD/on/demandware.static/b.jpg?sfrm=png&sw=800

a.test/dw/image/v2/AB_PRD/on/demandware.static/b.jpg?sw=80&sh=90&sm=cut
a.test/dw/image/v2/AB_PRD/on/demandware.static/b.jpg?sm=cut&sw=800&sh=900

cdn11.bigcommerce.com/s-a1/images/stencil/80w/products/1/2/b.jpg?c=2
cdn11.bigcommerce.com/s-a1/images/stencil/800w/products/1/2/b.jpg?c=2

i0.wp.com/a.test/b.jpg?fit=100%2C100&ssl=1
i0.wp.com/a.test/b.jpg?ssl=1&w=800

a.test/cdn-cgi/image/w=64,fit=contain,f=avif/img/b.png
a.test/cdn-cgi/image/width=800,format=jpeg/img/b.png

a.test/cdn-cgi/image/w=300,trim=9;0;0;0,f=avif/img/b.png
a.test/cdn-cgi/image/w=300,trim=9;0;0;0,format=jpeg/img/b.png

a.test/_next/image?url=%2Fb.jpg&w=3840&q=75
a.test/_next/image?url=%2Fb.jpg&q=75&w=828
"""
# What builds of format 2 asked for.
FORMER = """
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


def pairs(text):
    return [[f"https://{url}" for url in pair.split()] for pair in text.split("\n\n")]


PAIRS = pairs(REWRITTEN)


@pytest.mark.parametrize(("url", "former"), pairs(FORMER))
def test_what_format_2_asked_for_can_be_asked_again(url, former):
    assert former in (cdn_url(url), former_cdn_url(url))


@pytest.mark.parametrize(
    "url",
    [
        "res.cloudinary.com/a/image/upload/e_pixelate_faces/b.png",
        "res.cloudinary.com/a/image/upload/l_logo,w_50/b.png",
        "res.cloudinary.com/a/image/upload/c_crop,w_200,h_150/b.png",
        "static.wixstatic.com/media/b.png/v1/crop/x_9,y_0,w_600,h_300/b.png",
    ],
)
def test_a_restore_does_not_ask_for_a_photo_without_its_owners_edits(url):
    assert former_cdn_url(f"https://{url}") == f"https://{url}"


@pytest.mark.parametrize(
    "url",
    [
        "a.imgix.net/b.png?w=40&blur=200",
        "res.cloudinary.com/a/image/upload/w_50,e_blur:900/b.png",
        "a.test/is/image/Shop/b?wid=200&op_blur=9",
        "a.test/cdn-cgi/image/w=300,blur=50/b.png",
        "static.wixstatic.com/media/b.png/v1/fill/w_600,h_600,blur_30/b.png",
    ],
)
def test_a_blur_stays_unless_it_is_that_of_wixs_placeholder(url):
    assert is_blurred(cdn_url(f"https://{url}"))


@pytest.mark.parametrize(("url", "better"), PAIRS)
def test_a_cdn_is_asked_for_a_jpeg_of_good_size(url, better):
    assert cdn_url(url) == cdn_url(better) == better
    assert not is_blurred(better) and not named_format(better) and not lacks_edits(better, url)


@pytest.mark.parametrize(
    "url",
    [
        "a.test/cdn/shop/files/b.jpg?v=1&width=640",
        "cdn.shopify.com/s/files/1/02/products/b_grande.jpeg",
        "a.imgix.net/b.png?w=40&s=0f3a",
        "res.cloudinary.com/a/image/upload/s--Ab3--/w_50/b.png",
        "res.cloudinary.com/a/image/upload/w_50/b.png?__cld_token__=exp=1~hmac=0f",
        "static.wixstatic.com/media/b.png/v1/fit/w_50,h_50/b.png?token=ey",
        "a.test/cdn-cgi/image/w=64/b.png?Expires=1&X-Amz-Signature=0f",
        "a.test/cdn/shop/files/b.jpg?width=99&height=99&crop=region&crop_left=9",
        "a.test/dw/image/v2/AB_PRD/b.jpg?sw=90&oimg=logo.png",
        "i0.wp.com/a.test/b.jpg?resize=100%2C100",
        "a.test/files/b_100x100.png?width=100",
        "a.test/image/upload/b.png",
        "[/",
    ],
)
def test_a_good_or_signed_or_unknown_or_edited_url_stays(url):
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
