"""Made-up pages in the markup of common shop platforms.

In a card, `@` stands for its number. Its product's photo is always named `photo-@`.
"""

# ruff: noqa: E501

import re
from dataclasses import dataclass

from imgsum.extract.html.page import read_page
from imgsum.schemas.settings.pages import PageSettings

HTML = [("content-type", "text/html; charset=utf-8")]
BLANK = "data:image/gif;base64,R0lGODlhAQABAAAAACw="
FOOTER = (
    "<footer><p>We ship every order within two days, and you can send it back for free if it is "
    'not what you wanted.</p><img src="/pay/visa.png" alt="Visa"></footer>'
)
SORT = (
    '<label>Sort by</label><select name="sort_by"><option>Featured</option>'
    "<option>Price, low to high</option></select>"
)
PLAIN_CARD = (
    '<li><a href="/products/mug-@"><img src="/i/photo-@.jpg" alt="Stoneware mug @"></a>'
    '<a href="/products/mug-@">Stoneware mug @</a><span>$1@.00</span></li>'
)


def repeat(card, count, start=0):
    return "".join(card.replace("@", str(number)) for number in range(start, start + count))


def others(card, count):
    """Cards of the same build for products that are not the page's own."""
    return repeat(card.replace("photo-@", "other-@"), count, start=100)


HEADER = (
    '<header><a href="/"><img src="/logo.png" alt="Kiln"></a><a href="/cart">Cart</a>'
    f"<nav><ul>{others(PLAIN_CARD, 20)}</ul></nav></header>"
)


def page(content, *, head="", body_class="", title="Stoneware Mugs | Kiln", main="main"):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f'<body class="{body_class}">{HEADER}<{main}>{content}</{main}>{FOOTER}</body></html>'
    )


def listing(cards, *, after="", **options):
    return page(f"<h1>Mugs</h1>{SORT}<ul>{cards}</ul>{after}", **options)


def read(markup, url="https://kiln.example/mugs", headers=HTML, languages=("en",), **settings):
    body = markup.encode() if isinstance(markup, str) else markup
    return read_page(url, body, headers, PageSettings(**settings), languages)


def photo_numbers(result):
    """Each product's number, or its URLs if they are not all of one right photo."""
    numbers = []
    for urls in result.products:
        found = {"".join(re.findall(r"photo-(\d+)", url)[:1]) for url in urls}
        numbers.append(int(found.pop()) if len(found) == 1 and "" not in found else urls)
    return numbers


@dataclass(frozen=True)
class Platform:
    card: str
    grid: str
    """Holds the cards in place of CARDS."""
    suggestions: str
    listing_path: str = "/mugs"
    product_path: str = "/tall-mug"


PLATFORMS = {
    "shopify dawn": Platform(
        """<li class="grid__item scroll-trigger"><div class="card-wrapper product-card-wrapper">
        <div class="card card--standard"><div class="card__inner ratio"><div class="card__media">
        <div class="media media--transparent media--hover-effect">
        <img srcset="//kiln.example/cdn/shop/files/photo-@.jpg?v=1&width=165 165w,
          //kiln.example/cdn/shop/files/photo-@.jpg?v=1&width=533 533w"
          src="//kiln.example/cdn/shop/files/photo-@.jpg?v=1&width=533" alt="Mug @" width="2000">
        <img src="//kiln.example/cdn/shop/files/back-@.jpg?v=1&width=533" alt="" loading="lazy">
        </div></div></div><div class="card__content"><h3><a href="/products/mug-@">Mug @</a></h3>
        <div class="price"><span>Regular price</span><span>$2@.00 USD</span></div></div></div>
        </div></li>""",
        '<div id="ProductGridContainer"><ul id="product-grid" class="grid">CARDS</ul></div>',
        '<product-recommendations class="related-products"><ul class="grid">CARDS</ul>'
        "</product-recommendations>",
        "/collections/mugs",
        "/collections/mugs/products/tall-mug",
    ),
    "shopify debut": Platform(
        f"""<li class="grid__item"><div class="grid-view-item product-card">
        <a class="grid-view-item__link" href="/collections/mugs/products/mug-@"></a>
        <div class="product-card__image-wrapper"><img class="lazyload" src="{BLANK}" alt="Mug @"
          data-src="//cdn.example/photo-@_{{width}}x.jpg?v=1" data-widths="[180, 360, 540]"></div>
        <noscript><img src="//cdn.example/photo-@_250x250.jpg?v=1" alt="Mug @"></noscript>
        <div class="h4">Mug @</div><dl class="price"><dd>£2@.00</dd></dl></div></li>""",
        '<div id="Collection"><ul class="grid grid--uniform">CARDS</ul></div>',
        '<div><h2>You may also like</h2><ul class="grid">CARDS</ul></div>',
        "/collections/mugs",
        "/products/tall-mug",
    ),
    "shopify backgrounds": Platform(
        """<div class="grid__item grid-product"><div class="grid-product__content">
        <a href="/products/mug-@" class="grid-product__link"><div class="grid-product__image-mask">
        <div class="grid-product__secondary-image lazyload" data-bgset="//c.example/b-@.jpg 360w">
        </div><div class="grid__image-ratio lazyload"
          data-bgset="//c.example/photo-@_180x.jpg 180w 180h, //c.example/photo-@_540x.jpg 540w 540h">
        </div></div><div>Mug @</div><div>Rs. 1,@00</div></a></div><div class="grid-product__colors">
        <a href="/products/mug-@?variant=1" class="color-swatch"
          style="background-image: url(//c.example/red_50x.png)"><span>Red</span></a>
        <a href="/products/mug-@?variant=2" class="color-swatch"
          style="background-image: url(//c.example/blue_50x.png)"><span>Blue</span></a></div></div>""",
        '<div class="grid grid--uniform">CARDS</div>',
        '<div id="Recommendations-1"><div class="grid">CARDS</div></div>',
        "/collections/mugs",
        "/products/tall-mug",
    ),
    "shopify quick add": Platform(
        """<product-card class="product-card"><div class="product-card__figure">
        <a href="/products/mug-@"><div class="swiper"><div class="swiper-wrapper">
        <div class="swiper-slide"><img src="/cdn/photo-@.jpg?width=800" alt="Mug @"></div>
        <div class="swiper-slide"><img src="/cdn/side-@.jpg?width=800" alt="Mug @"></div>
        <div class="swiper-slide"><img src="/cdn/top-@.jpg?width=800" alt="Mug @"></div>
        </div></div></a></div><a href="/collections/vendors?q=Kiln">Kiln</a>
        <a href="/products/mug-@">Mug @</a><sale-price>€2@,00</sale-price><ul class="options">
        <li><a href="/products/mug-@?variant=1"><img src="/cdn/red-@.jpg">Red €2@,00</a></li>
        <li><a href="/products/mug-@?variant=2"><img src="/cdn/blue-@.jpg">Blue €2@,00</a></li>
        <li><a href="/products/mug-@?variant=3"><img src="/cdn/teal-@.jpg">Teal €2@,00</a></li>
        </ul></product-card>""",
        '<product-list class="product-list">CARDS</product-list>',
        '<scroll-carousel><product-list class="product-list">CARDS</product-list></scroll-carousel>',
        "/collections/mugs",
        "/products/tall-mug",
    ),
    "woocommerce classic": Platform(
        """<li class="post-@ product type-product product_cat-banners has-post-thumbnail">
        <a href="https://kiln.example/product/mug-@/" class="woocommerce-LoopProduct-link">
        <img width="300" height="300" alt="" class="attachment-woocommerce_thumbnail"
          src="data:image/svg+xml,%3Csvg%20viewBox='0%200%20300%20300'%3E%3C/svg%3E"
          data-lazy-src="/wp-content/photo-@-300x300.jpg"
          data-lazy-srcset="/wp-content/photo-@-300x300.jpg 300w, /wp-content/photo-@.jpg 800w">
        <h2>Mug @</h2><span class="price"><bdi><span>&#36;</span>2@.00</bdi></span></a>
        <a href="?add-to-cart=@" class="button add_to_cart_button">Add to cart</a></li>""",
        '<ul class="products columns-4">CARDS</ul>',
        '<section class="up-sells products"><ul class="products columns-4">CARDS</ul></section>',
        "/product-category/mugs/",
        "/product/tall-mug/",
    ),
    "woocommerce blocks": Platform(
        """<li class="wc-block-product post-@"><div class="wc-block-components-product-image">
        <a href="/shop/mug-@/"><img src="/wp-content/photo-@.jpg" alt="Mug @"></a></div>
        <h3><a href="/shop/mug-@/">Mug @</a></h3><div><bdi>2@,00&nbsp;<span>kr</span></bdi></div>
        <button>Add to cart</button></li>""",
        '<div class="wp-block-woocommerce-product-collection"><ul>CARDS</ul></div>',
        "<div><h2>Related products</h2><ul>CARDS</ul></div>",
        "/shop/",
        "/shop/tall-mug/",
    ),
    "woocommerce flatsome": Platform(
        """<div class="product-small col has-hover product"><div class="box-image">
        <div class="image-tools"><a href="/wishlist/"><img src="/theme/heart.png"></a></div>
        <div class="image-fade_in_back"><a href="/product/mug-@/"><img src="/up/photo-@.jpg">
        <img class="show-on-hover back-image" src="/up/rear-@.jpg"></a></div></div>
        <div class="box-text"><a href="/product/mug-@/">Mug @</a><span>R 1@9.00</span></div></div>""",
        '<div class="shop-container"><div class="products row">CARDS</div></div>',
        '<div class="related"><div class="row slider row-slider">CARDS</div></div>',
    ),
    "magento luma": Platform(
        """<li class="item product product-item"><div class="product-item-info">
        <a href="https://kiln.example/mug-@.html" class="product photo"><span><span>
        <img class="product-image-photo" src="/media/catalog/product/cache/ab/p/h/photo-@.jpg"
          width="240" height="300" alt="Mug @"></span></span></a><div class="product-item-details">
        <a href="https://kiln.example/mug-@.html">Mug @</a><span class="price">$2@.00</span>
        <form action="/checkout/cart/add/"><button>Add to Cart</button></form></div></div></li>""",
        '<div class="products wrapper grid"><ol class="products list items">CARDS</ol></div>',
        '<div class="block upsell"><ol class="products list items">CARDS</ol></div>',
        "/kitchen/mugs.html",
        "/tall-mug.html",
    ),
    "magento hyva": Platform(
        """<form method="post" action="/checkout/cart/add/" class="item card flex hover:shadow">
        <a href="/mug-@.html" class="block mx-auto"><picture><source type="image/webp"
          srcset="/media/photo-@.webp"><img class="object-contain" src="/media/photo-@.jpg"
          x-data="" alt="Mug @"></picture></a><div><a href="/mug-@.html">Mug @</a>
        <span x-html="price">AED 2@.00</span><button aria-label="Add to Cart"></button></div></form>""",
        '<section id="product-list"><div class="mx-auto grid gap-4">CARDS</div></section>',
        '<section class="product-slider"><div class="flex snap">CARDS</div></section>',
    ),
    "magento 1": Platform(
        """<li class="item"><a href="/mug-@.html" class="product-image">
        <img src="/media/small_image/135x/photo-@.jpg" width="135" height="135"></a>
        <h2><a href="/mug-@.html">Mug @</a></h2><span class="price">CHF 2@.00</span></li>""",
        '<div class="category-products"><ul class="products-grid">CARDS</ul></div>',
        '<div class="box-collateral box-up-sell"><h2>You may also be interested in</h2>'
        '<ul class="products-grid">CARDS</ul></div>',
    ),
    "bigcommerce": Platform(
        """<li class="product"><article class="card"><figure class="card-figure">
        <a href="/mug-@/"><img class="card-image lazyload" src="/stencil/img/loading.svg"
          srcset="/stencil/80w/products/photo-@.jpg?c=1" data-srcset="/stencil/80w/products/photo-@.jpg?c=1 80w,
          /stencil/640w/products/photo-@.jpg?c=1 640w"></a></figure><div class="card-body">
        <h3><a href="/mug-@/">Mug @</a></h3><span class="price">$2@.00</span></div></article></li>""",
        '<div id="product-listing-container"><ul class="productGrid">CARDS</ul></div>',
        '<section class="productCarousel" data-slick="{}">CARDS</section>',
    ),
    "salesforce": Platform(
        """<div class="col-6"><div class="product" data-pid="@"><div class="product-tile">
        <img class="tile-badge" src="/static/new.png"><div class="image-container">
        <a href="/mug/M@.html"><img class="tile-image" src="/dw/image/photo-@.jpg?sw=400"></a></div>
        <div class="tile-body"><div class="color-swatches">
        <a href="/mug/M@.html?color=1"><img class="swatch" src="/dw/image/red-@.jpg" alt="Red"></a>
        <a href="/mug/M@.html?color=2"><img class="swatch" src="/dw/image/tan-@.jpg" alt="Tan"></a>
        </div><a href="/mug/M@.html">Mug @</a><span class="value">$2@.00</span></div></div></div></div>""",
        '<div class="row product-grid">CARDS</div>',
        '<div class="einstein-recommendations"><div class="row">CARDS</div></div>',
    ),
    "prestashop": Platform(
        """<div class="js-product product col-xs-12"><article class="product-miniature">
        <header><a href="/mugs/@-mug.html" class="thumbnail"><img src="/@-home_default/photo-@.jpg"
          data-full-size-image-url="/@-large_default/photo-@.jpg"></a></header>
        <h2><a href="/mugs/@-mug.html">Mug @</a></h2><footer>2@,90&nbsp;€</footer></article></div>""",
        '<div id="js-product-list"><div class="products row">CARDS</div></div>',
        '<section><h2>16 other products in the same category:</h2><div class="products">CARDS</div>'
        "</section>",
        "/3-mugs",
    ),
    "squarespace": Platform(
        """<div class="grid-item hentry"><a class="grid-item-link" href="/shop/p/mug-@"></a>
        <figure class="grid-image"><img data-src="https://cdn.example/v1/photo-@.jpg" alt="Mug @"
          data-image="https://cdn.example/v1/photo-@.jpg" data-image-dimensions="2500x2500"
          data-load="false"></figure><div>Mug @</div><div class="product-price">from $2@.00</div></div>""",
        '<div class="list-grid">CARDS</div>',
        '<div class="ProductItem-relatedProducts"><div class="list-grid">CARDS</div></div>',
        "/shop",
        "/shop/p/tall-mug",
    ),
    "wix": Platform(
        """<li data-hook="product-list-grid-item"><div class="ETPbIy"><a href="/product-page/mug-@">
        <wow-image data-image-info='{"imageData":{"uri":"photo-@.jpg"}}'><img alt="Mug @"
          src="https://static.example/media/photo-@.jpg/v1/fill/w_147,h_147,al_c,q_80/photo-@.jpg">
        </wow-image></a><h3>Mug @</h3><span>Price</span><span>₹2@0.00</span></div></li>""",
        '<section data-hook="product-list"><ul class="S4WbK_">CARDS</ul></section>',
        '<div><h2>Related Products</h2><ul class="S4WbK_">CARDS</ul></div>',
        "/shop",
        "/product-page/tall-mug",
    ),
    "next.js with hashed classes": Platform(
        """<div class="css-1x@q sc-bdVaJa"><a href="/en/mug-@"><span>
        <img alt="" aria-hidden="true" src="data:image/svg+xml,%3csvg/%3e"><img alt="Mug @"
          srcset="/_next/image?url=%2Fi%2Fphoto-@.jpg&w=640&q=75 1x, /_next/image?url=%2Fi%2Fphoto-@.jpg&w=1080&q=75 2x"
          src="/_next/image?url=%2Fi%2Fphoto-@.jpg&w=1080&q=75"></span><p>Mug @</p>
        <p><sup>$</sup><span>2@</span><sup>99</sup></p></a></div>""",
        '<div class="css-9a8b"><div class="css-77fz">CARDS</div></div>',
        '<div class="css-55k"><div><h2>Customers also viewed</h2></div><div>CARDS</div></div>',
    ),
    "tailwind without prices": Platform(
        """<a href="/products/mug-@" class="group relative top-[var(--header-height)]">
        <img class="group-hover:opacity-0" src="/i/photo-@.jpg" alt="Mug @">
        <img class="opacity-0 group-hover:opacity-100" src="/i/worn-@.jpg" alt="Mug @">
        <h3 class="text-sm">Mug @</h3></a>""",
        '<div class="grid grid-cols-2 lg:grid-cols-4">CARDS</div>',
        '<section><h2>Pairs well with</h2><div class="flex">CARDS</div></section>',
        "/c/mugs",
    ),
}
