"""Made-up product pages in the usual markup of shop platforms.

Each shows a kettle in three views. Every URL of a view holds its mark, and no other URL does.
"""

# ruff: noqa: E501

import json
from dataclasses import dataclass

from tests.extract.shops import PLAIN_CARD, others, page, read

NAME = "Copper Kettle"
ABOUT = "A kettle of hammered copper, with a beech handle."
RELATED = f"<section><h2>You may also like</h2><ul>{others(PLAIN_CARD, 4)}</ul></section>"
PAYMENT = '<div class="payment-methods"><img src="/pay/cards.png" alt="Cards"></div>'


def each(markup, marks=("v11", "v12", "v13")):
    return "".join(markup.replace("@@", mark) for mark in marks)


def linked(**fields):
    offer = {"@type": "Offer", "price": "49.00", "priceCurrency": "EUR"}
    product = {"@type": "Product", "name": NAME, "description": ABOUT, "offers": offer}
    return f'<script type="application/ld+json">{json.dumps(product | fields)}</script>'


def preview(url, kind="product"):
    return f'<meta property="og:type" content="{kind}"><meta property="og:image" content="{url}">'


@dataclass(frozen=True)
class ProductPage:
    path: str
    content: str
    head: str = ""
    body_class: str = ""
    marks: tuple[str, ...] = ("v11", "v12", "v13")

    @property
    def markup(self):
        return page(
            self.content + RELATED,
            head=self.head,
            body_class=self.body_class,
            title=f"{NAME} | Kiln",
        )

    def read(self):
        return read(self.markup, f"https://kiln.example{self.path}")


NUMBERS = ("7011", "7012", "7013")
SQUARESPACE = "https://images.squarespace-cdn.com/content/v1/5ab/159000@@-KQ/image-asset.jpeg"
BIGCOMMERCE = "https://cdn11.bigcommerce.com/s-ab1/images/stencil/SIZE/products/12/88/@@__4411.1600000000.jpg?c=1"
MAGENTO = "https://kiln.example/media/catalog/product/cache/SIZE/k/e/@@.jpg"
WIX = "https://static.wixstatic.com/media/9f_@@~mv2.jpg"
MAGENTO_VIEWS = [
    {"type": kind, "caption": caption}
    | {
        size: MAGENTO.replace("SIZE", digit * 32).replace("@@", mark)
        for size, digit in (("thumb", "a"), ("img", "b"), ("full", "c"))
    }
    for mark, kind, caption in [
        ("v11", "image", NAME),
        ("film", "video", NAME),
        ("v12", "image", NAME),
        ("v13", "image", NAME),
        ("x9", "image", "Size chart"),
    ]
]
NEXT_PRODUCT = {
    "related": [{"images": [{"url": "/p/other-1.jpg"}, {"url": "/p/v11.jpg"}]}],
    "images": {"edges": [{"node": {"url": f"/p/{mark}.jpg"}} for mark in ("v11", "v12", "v13")]},
}

PLATFORMS = {
    "shopify": ProductPage(
        "/collections/kitchen/products/copper-kettle",
        '<div class="product"><media-gallery class="product__media-wrapper"><ul>'
        + each('<li><img src="//kiln.example/cdn/shop/files/@@.jpg?v=1&width=1946" srcset="//kiln.example/cdn/shop/files/@@.jpg?v=1&width=246 246w, //kiln.example/cdn/shop/files/@@.jpg?v=1&width=713 713w"></li>')
        + '<li><img src="//kiln.example/cdn/shop/files/preview_images/a1.thumbnail.0000.jpg"></li><li><img src="//kiln.example/cdn/shop/files/x9.jpg" alt="Size guide"></li></ul><ul class="thumbnail-list">'
        + each('<li><button><img src="//kiln.example/cdn/shop/files/@@_100x100_crop_center.jpg?v=1" width="54"></button></li>')
        + f'</ul></media-gallery><div><h1>{NAME}</h1><span class="price">€49,00</span><label class="swatch"><img src="/cdn/shop/files/red.png"></label>{PAYMENT}</div></div>',
        preview("http://cdn.shopify.com/s/files/1/0050/products/v11_1200x1200.jpg?v=1") + linked(image=["https://kiln.example/cdn/shop/files/v11.jpg?v=1&width=1920"]),
        "template-product",
    ),
    "woocommerce without scripts": ProductPage(
        "/shop/copper-kettle/",
        '<div class="product type-product product_cat-video"><span class="onsale"><img src="/up/sale.png"></span><div class="woocommerce-product-gallery"><div>'
        + each('<div data-thumb="/up/2024/05/@@-100x100.jpg" class="woocommerce-product-gallery__image"><a href="/up/2024/05/@@-scaled.jpg"><img src="/up/2024/05/@@-600x600.jpg"></a></div>')
        + f'</div></div><div class="summary"><h1 class="product_title">{NAME}</h1><p class="price"><del>€59.00</del> <ins>€49.00</ins></p></div><div id="tab-description"><p>{ABOUT}</p><img src="/up/workshop.jpg"></div></div>',
        body_class="single-product woocommerce-page",
    ),
    "squarespace": ProductPage(
        "/shop/p/copper-kettle",
        '<article class="ProductItem"><section class="ProductItem-summary"><figure class="ProductItem-gallery"><div class="ProductItem-gallery-thumbnails">'
        + each(f'<button><img data-src="{SQUARESPACE}" data-image="{SQUARESPACE}" src="{SQUARESPACE}?format=100w"></button>', NUMBERS)
        + '</div><div class="ProductItem-gallery-slides">'
        + each(f'<div><img data-src="{SQUARESPACE}" data-load="false"></div>', NUMBERS)
        + f'</div></figure><section><h1 class="ProductItem-details-title">{NAME}</h1><div class="product-price">€49.00</div></section></section></article>',
        preview("http://static1.squarespace.com/static/5ab/5ac/5ad/1600007011/?format=1500w") + linked(name=f"{NAME} — Kiln", image="http://static1.squarespace.com/static/5ab/5ac/5ad/1600007011/"),
        marks=NUMBERS,
    ),
    "prestashop": ProductPage(
        "/kitchen/12-copper-kettle.html",
        '<div class="row" itemscope itemtype="https://schema.org/Product"><div class="col-md-6"><div class="images-container"><div class="product-cover"><img class="js-qv-product-cover" itemprop="image" src="/7011-large_default/copper-kettle.jpg"></div><ul class="product-images">'
        + each('<li><img class="thumb" data-image-medium-src="/@@-medium_default/copper-kettle.jpg" data-image-large-src="/@@-large_default/copper-kettle.jpg" src="/@@-home_default/copper-kettle.jpg" width="100"></li>', NUMBERS)
        + f'</ul></div></div><div class="col-md-6"><h1 itemprop="name">{NAME}</h1><div itemprop="offers" itemscope itemtype="https://schema.org/Offer"><meta itemprop="priceCurrency" content="EUR"><span itemprop="price" content="49">49,00 €</span></div>'
        f'<div itemprop="description"><p>{ABOUT}</p></div><form action="/cart"><button>Add to cart</button></form><img class="manufacturer-logo" src="/img/m/1.jpg"></div></div>',
        marks=NUMBERS,
    ),
    "bigcommerce": ProductPage(
        "/copper-kettle/",
        '<div class="productView"><section class="productView-images"><figure class="productView-image" data-zoom-image="'
        + each(f'{BIGCOMMERCE.replace("SIZE", "1280x1280")}"><a href="{BIGCOMMERCE.replace("SIZE", "1280x1280")}"><img src="{BIGCOMMERCE.replace("SIZE", "500x659")}"></a>', ["v11"])
        + '</figure><ul class="productView-thumbnails">'
        + each(f'<li><a href="{BIGCOMMERCE.replace("SIZE", "1280x1280")}"><img class="lazyload" src="/img/loading.svg" data-src="{BIGCOMMERCE.replace("SIZE", "50x50")}"></a></li>')
        + f'</ul></section><section><h1 class="productView-title">{NAME}</h1><span class="price">€49.00</span></section></div>',
        preview("https://cdn11.bigcommerce.com/s-ab1/products/12/images/88/v11__4411.1600000000.386.513.jpg?c=1") + linked(),
    ),
    "magento": ProductPage(
        "/copper-kettle.html",
        f'<div class="product-info-main"><h1 class="page-title"><span>{NAME}</span></h1><div class="price-box"><span class="price">€49.00</span></div><div class="product attribute overview"><div itemprop="description">{ABOUT}</div></div></div>'
        f'<div class="product media"><div class="gallery-placeholder"><img src="{MAGENTO_VIEWS[0]["img"]}"></div><script type="text/x-magento-init">'
        + json.dumps({"[data-gallery-role=gallery-placeholder]": {"mage/gallery/gallery": {"data": MAGENTO_VIEWS}}})
        + "</script></div>",
        body_class="catalog-product-view",
    ),
    "wix": ProductPage(
        "/product-page/copper-kettle",
        f'<article><section><div data-hook="product-gallery-root"><div data-hook="main-media"><wow-image><img src="{WIX.replace("@@", "v11")}/v1/fill/w_147,h_147,blur_2/file.jpg"></wow-image></div><div data-hook="thumbnails">'
        + each(f'<button><img src="{WIX}/v1/fill/w_45,h_45,al_c/file.jpg"></button>')
        + f'</div></div></section><section><h1 data-hook="product-title">{NAME}</h1><span data-hook="formatted-primary-price">€49.00</span></section></article>',
        linked(image=[{"@type": "ImageObject", "contentUrl": each(f"{WIX}/v1/fit/w_500,h_500,q_90/file.jpg", [mark])} for mark in ("v11", "v12", "v13")]),
    ),
    "opencart": ProductPage(
        "/index.php?route=product/product&product_id=12",
        '<div class="row"><div class="col-sm-8"><ul class="thumbnails">'
        + each('<li><a href="/image/cache/catalog/@@-500x500.jpg"><img src="/image/cache/catalog/@@-74x74.jpg"></a></li>')
        + f'</ul><div id="tab-description">{ABOUT}</div><div class="product-thumb"><a href="/index.php?route=product/product&product_id=13"><img src="/image/cache/catalog/pot-200x200.jpg"></a></div></div>'
        f'<div class="col-sm-4"><h1>{NAME}</h1><h2>€49.00</h2><button>Add to Cart</button></div></div>',
    ),
    "odoo": ProductPage(
        "/shop/copper-kettle-12",
        '<div id="product_detail"><div id="o-carousel-product">'
        + each('<div class="carousel-item"><img class="product_detail_img" src="/web/image/product.image/@@/image_1024/Copper%20Kettle?unique=a1"></div>', NUMBERS)
        + each('<li><img src="/web/image/product.image/@@/image_128/Copper%20Kettle?unique=a1"></li>', NUMBERS)
        + f'</div><div><h1>{NAME}</h1><span class="oe_price">€ 49.00</span><a>Add to cart</a><p class="product_description">{ABOUT}</p></div></div>',
        marks=NUMBERS,
    ),
    "drawn by scripts": ProductPage(
        "/products/copper-kettle",
        f'<div><div><img src="/_next/image?url=%2Fp%2Fv11.jpg&w=640&q=75"></div><div><h1>{NAME}</h1></div></div><script type="application/json">{json.dumps({"product": NEXT_PRODUCT})}</script>',
        linked(image="/p/v11.jpg"),
    ),
    "hand-made": ProductPage(
        "/kettle.html",
        '<table><tr><td><img src="pics/v11.jpg"><br>'
        + each('<a href="pics/@@.jpg"><img src="pics/thumbs/@@.jpg"></a>', ["v12", "v13"])
        + f'<img src="pics/rule.png" width="300" height="4"></td><td><h2>{NAME}</h2><p class="description">{ABOUT}</p><b>€49.00</b><input type="submit" value="Add to basket"></td></tr></table>',
    ),
}  # fmt: skip
