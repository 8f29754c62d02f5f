"""More made-up markup, after current themes and the grids of large retailers. See shops.py."""

# ruff: noqa: E501

from tests.extract.shops import BLANK, Platform

_RECOMMENDED = '<div class="product-recommendations"><div>CARDS</div></div>'
_ALSO_VIEWED = "<section><h2>Customers also viewed</h2><div>CARDS</div></section>"

THEMES = {
    "shopify horizon": Platform(
        """<li class="product-grid__item product-grid__item--@"><product-card class="product-card">
        <a href="/products/mug-@?variant=@" class="product-card__link"><span>Mug @</span></a>
        <div class="product-card__content"><div class="card-gallery"><a href="/products/mug-@?variant=@">
        <slideshow-component><slideshow-container><slideshow-slides>
        <slideshow-slide><div class="product-media"><img src="/cdn/photo-@.jpg?width=832"></div></slideshow-slide>
        <slideshow-slide hidden><div class="product-media"><img src="/cdn/side-@.jpg?width=832"></div></slideshow-slide>
        <slideshow-slide hidden><div class="product-media"><img src="/cdn/top-@.jpg?width=832"></div></slideshow-slide>
        </slideshow-slides></slideshow-container></slideshow-component></a><quick-add-component>Choose</quick-add-component></div>
        <p>Mug @</p><product-price><span class="price">$2@.00</span></product-price></div></product-card></li>""",
        '<results-list class="section"><div class="collection-wrapper"><ul class="product-grid">CARDS</ul></div></results-list>',
        _RECOMMENDED,
        "/collections/mugs",
        "/products/tall-mug",
    ),
    "shopify prestige": Platform(
        """<div class="Grid__Cell 1/2--phone"><div class="ProductItem"><a href="/products/mug-@">
        <div class="AspectRatio"><img class="ProductItem__Image ProductItem__Image--alternate" data-src="//c.example/b-@_{width}x.jpg">
        <img class="ProductItem__Image Image--lazyLoad" data-src="//c.example/photo-@_{width}x.jpg" data-widths="[200,400]">
        <noscript><img class="ProductItem__Image ProductItem__Image--alternate" src="//c.example/b-@_600x.jpg">
        <img class="ProductItem__Image" src="//c.example/photo-@_600x.jpg"></noscript></div></a>
        <h2><a href="/products/mug-@">Mug @</a></h2><span class="Price">Dhs. 2@.00</span></div></div>""",
        '<div class="CollectionInner"><div class="ProductList ProductList--grid Grid">CARDS</div></div>',
        _RECOMMENDED,
    ),
    "shopify turbo": Platform(
        """<div class="one-third column thumbnail product-@"><div class="product-wrap"><a href="/products/mug-@">
        <div class="image-element__wrap"><img class="lazyload transition--blur-up" src="//c.example/photo-@_50x.jpg"
          data-src="//c.example/photo-@_1600x.jpg"></div></a><span class="quick_shop">Quick View</span></div>
        <a href="/products/mug-@"><span>Mug @</span><span class="money">$ 2@.00</span></a>
        <div class="modal"><div class="gallery"><div class="gallery-cell"><a href="//c.example/zoom-@.jpg"><img src="//c.example/zoom-@.jpg"></a></div>
        <div class="gallery-cell"><img src="//c.example/side-@.jpg"></div></div><p>PROSE</p><form action="/cart/add">Add to cart</form></div></div>""".replace(
            "PROSE", "It is thrown by hand and glazed twice. " * 30
        ),
        '<div class="twelve columns sidebar-enabled"><div class="product-list collection-matrix">CARDS</div></div>',
        _RECOMMENDED,
        "/collections/mugs",
        "/products/tall-mug",
    ),
    "shopify empire": Platform(
        """<li class="productgrid--item"><div class="productitem"><a href="/products/mug-@"><figure>
        <img class="productitem--image-alternate" src="//c.example/b-@_512x512.jpg">
        <img class="productitem--image-primary" src="//c.example/photo-@_512x512.jpg" data-rimg="lazy"
          data-rimg-template="//c.example/photo-@_{size}.jpg" srcset="data:image/svg+xml;utf8,<svg%20width='512'></svg>">
        </figure></a><span class="money">$2@.00</span><h2><a href="/products/mug-@">Mug @</a></h2></div></li>""",
        '<div class="productgrid--outer productgrid-gridview"><ul class="productgrid--items">CARDS</ul></div>',
        _RECOMMENDED,
    ),
    "woocommerce woodmart": Platform(
        """<div class="wd-product wd-hover-quick product-grid-item"><div class="product-element-top">
        <a href="/shop/mugs/mug-@/"><img width="600" src="/themes/woodmart/images/lazy.png"
          data-wood-src="/up/photo-@-600x600.jpg" srcset=""></a><div class="hover-img"><img src="/themes/woodmart/images/lazy.png" data-wood-src="/up/b-@.jpg"></div></div>
        <div><a href="/product-category/mugs/">Mugs</a></div><h3><a href="/shop/mugs/mug-@/">Mug @</a></h3>
        <span class="price"><bdi><span>₨</span>&nbsp;2,@00</bdi></span></div>""",
        '<div class="wd-content-layout"><div class="products wd-products">CARDS</div></div>',
        '<div class="related-products"><div class="wd-carousel">CARDS</div></div>',
        "/product-category/mugs/",
        "/product/tall-mug/",
    ),
    "woocommerce with its category first": Platform(
        f"""<li class="ast-grid-common-col product"><div><a href="/product-category/glaze-@/">Glaze @</a></div>
        <div class="astra-shop-thumbnail-wrap"><a href="/shop/mug-@/"><img src="{BLANK}" data-lazyloaded="1"
          data-src="https://i0.example/kiln.example/photo-@.jpg?resize=300%2C300&ssl=1"></a></div>
        <a href="/shop/mug-@/"><h2>Mug @</h2></a><span class="price">$2@.00</span></li>""",
        '<div class="ast-woocommerce-container"><ul class="products">CARDS</ul></div>',
        '<section class="related products"><ul class="products">CARDS</ul></section>',
    ),
    "elementor loop": Platform(
        """<div class="elementor elementor-77 e-loop-item e-loop-item-@ product"><div class="elementor-element e-con">
        <div class="elementor-element elementor-widget-image"><a href="/product/mug-@/"><img
          nitro-lazy-src="/up/photo-@.jpg" src="data:image/svg+xml;base64,PHN2Zz4="></a></div>
        <div class="elementor-element"><h1 class="product_title entry-title">Mug @</h1></div>
        <div class="elementor-element"><p class="price">KSh 2,@00</p></div></div></div>""",
        '<div class="elementor-widget-loop-grid"><div class="elementor-loop-container"><style></style>CARDS</div></div>',
        '<div class="elementor-widget-loop-carousel"><div class="swiper-wrapper">CARDS</div></div>',
    ),
    "magento porto": Platform(
        """<li class="item product product-item"><div class="product photo"><a href="/mug-@.html">
        <img class="product-image-photo default_image porto-lazyload" data-src="/media/photo-@.jpg"
          src="/static/images/lazy.png"><img class="hover_image" src="/media/b-@.jpg"></a>
        <table class="amlabel"><tr><td><img src="/media/amlabel/sale.png"></td></tr></table></div>
        <a href="/mug-@.html">Mug @</a><span class="price">SAR 2@.00</span></li>""",
        '<div id="layered-navigation-results" class="products wrapper"><ol class="filterproducts">CARDS</ol></div>',
        '<div class="block related"><ol class="owl-carousel">CARDS</ol></div>',
    ),
    "marketplace search": Platform(
        """<div data-asin="B@" class="sg-col-4-of-24 s-result-item"><div class="sg-col-inner"><div class="puis-card">
        <span><a href="/Stoneware-Mug/dp/B0@/ref=sr_1_@"><div class="s-image-square-aspect"><img class="s-image"
          src="https://m.example/I/photo-@._AC_UL320_.jpg" srcset="https://m.example/I/photo-@._AC_UL320_.jpg 1x, https://m.example/I/photo-@._AC_UL480_QL65_.jpg 1.5x"></div></a></span>
        <div><h2>Mug @</h2><span class="a-price"><span>$</span><span>2@</span></span>
        <a href="/climate"><img class="s-image" height="18px" src="https://m.example/I/leaf.png">1 feature</a></div></div></div></div>""",
        '<div class="s-main-slot s-result-list">CARDS</div>',
        '<div class="a-carousel-container"><ol class="a-carousel">CARDS</ol></div>',
        "/s?k=mug",
        "/Tall-Mug/dp/B99",
    ),
    "auction search": Platform(
        """<li class="s-card"><div class="su-card-container"><div class="su-card-container__header"><div class="carousel"><ul class="carousel__list">
        <li><a href="https://kiln.example/itm/10@"><img src="https://ir.example/rs/fxxj3ttftm5l.png" data-defer-load="https://i.example/g/photo-@/s-l500.webp"></a></li>
        </ul></div></div><a href="https://kiln.example/itm/10@">Mug @</a><span>US $2@.00</span></div></li>""",
        '<div class="srp-river-results"><ul class="srp-results">CARDS</ul></div>',
        _ALSO_VIEWED,
        "/sch/i.html?_nkw=mug",
        "/itm/99",
    ),
    "superstore with utility classes": Platform(
        """<div class="mb0 ph0-xl bb w-25"><div role="group" class="sans-serif relative"><a href="/ip/Mug/10@"><span>Mug @</span></a>
        <div><div class="relative"><img src="https://i5.example/dfw/flash-deal.svg"><img width="" height=""
          src="https://i5.example/seo/photo-@.jpeg?odnHeight=576&odnWidth=576"></div><button>Add</button>
        <div><span>$</span><span>2@</span><span>97</span></div></div></div></div>""",
        '<section><div data-testid="item-stack" class="flex flex-wrap">CARDS</div></section>',
        _ALSO_VIEWED,
        "/browse/home/mugs/4044_623679",
        "/ip/Tall-Mug/99",
    ),
    "pictures without an img source": Platform(
        """<div class="styles_card__a1B2c"><a href="/p/mug/-/A-10@"><picture>
        <source srcset="https://t.example/is/image/photo-@?wid=600&fmt=webp"><img alt="Mug @"></picture></a>
        <a href="/p/mug/-/A-10@">Mug @</a><span data-test="current-price">$2@.00</span></div>""",
        '<section class="sc-5da3fdcc-0"><div class="sc-f82024d1-0">CARDS</div></section>',
        _ALSO_VIEWED,
        "/c/mugs/-/N-5xtri",
        "/p/tall-mug/-/A-99",
    ),
    "sportswear wall": Platform(
        f"""<div class="product-card"><figure><a class="product-card__link-overlay" href="/t/mug-@/DV@">Mug @</a>
        <a href="/t/mug-@/DV@"><div class="wall-image-loader"><img class="product-card__hero-image" src="{BLANK}">
        <noscript><img class="product-card__hero-image" src="https://s.example/t_PDP_592/f_auto,q_auto:eco/photo-@.png"></noscript>
        </div></a><div class="product-card__price">$2@</div></figure></div>""",
        '<div class="results__body"><div class="product-grid__items">CARDS</div></div>',
        _ALSO_VIEWED,
        "/w/mugs-nik1zy7ok",
    ),
    "odoo": Platform(
        """<td class="oe_product"><div class="o_wsale_product_grid_wrapper"><form action="/shop/cart/update"
        class="oe_product_cart"><div class="oe_product_image"><a href="/shop/mug-@"><span>
        <img src="/web/image/product.template/@/image_512/photo-@?unique=a1" alt="Mug @"></span></a></div>
        <h6 class="o_wsale_products_item_title"><a href="/shop/mug-@">Mug @</a></h6>
        <div class="product_price"><span>$&nbsp;<span class="oe_currency_value">2@.00</span></span>
        <span itemprop="price" style="display:none;">2@.0</span></div></form></div></td>""",
        '<div id="products_grid"><table><tr>CARDS</tr></table></div>',
        "<div><h3>Similar products</h3><table><tr>CARDS</tr></table></div>",
        "/shop/category/mugs-3",
        "/shop/tall-mug-7",
    ),
    "webflow": Platform(
        """<div role="listitem" class="w-dyn-item"><a href="/product/mug-@" class="w-inline-block">
        <div style="background-image:url(&quot;https://cdn.example/5f/photo-@.jpg&quot;)" class="image-3">
        </div><div class="text-block-4">Mug @</div><div class="text-block-5">$&nbsp;2@.00&nbsp;USD</div></a></div>""",
        '<div class="w-dyn-list"><div role="list" class="w-dyn-items">CARDS</div></div>',
        '<div><h2>You might also like</h2><div class="w-dyn-items">CARDS</div></div>',
        "/category/mugs",
        "/product/tall-mug",
    ),
    "hand-made without links": Platform(
        """<div class="col-md-4"><div class="card"><img src="img/photo-@.jpg" class="card-img-top" alt="...">
        <div class="card-body"><h5 class="card-title">Mug @</h5><p class="card-text">Holds a lot of tea.</p>
        <p>Price: 2@0/-</p><a href="#" class="btn">Buy now</a></div></div></div>""",
        '<div class="container"><div class="row">CARDS</div></div>',
        '<div><h2>Related products</h2><div class="row">CARDS</div></div>',
        "/mugs.html",
    ),
    "zen cart": Platform(
        """<tr class="productListing-odd"><td><a href="index.php?main_page=product_info&products_id=@">
        <img src="images/photo-@.jpg" alt="Mug @" width="100" height="80"></a></td><td><h3 class="itemTitle">
        <a href="index.php?main_page=product_info&products_id=@">Mug @</a></h3></td><td>
        <span class="normalprice">$4@.00</span><span class="productSpecialPrice">$2@.00</span>
        <span class="productPriceDiscount">Save:&nbsp;$20.00 off</span></td></tr>""",
        '<div id="productListing"><table>CARDS</table></div>',
        "<div><h2>Customers who bought this also purchased</h2><table>CARDS</table></div>",
        "/index.php?main_page=index&cPath=3",
        "/index.php?main_page=product_info&products_id=77",
    ),
}
