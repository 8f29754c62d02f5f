"""What a product's page declares about it in JSON-LD, microdata and Open Graph."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from imgsum.extract.html.embedded_json import without_entities
from imgsum.extract.html.json_prices import JsonPrice, Unit, price_of
from imgsum.extract.html.product_heading import one_line, shown_text, words_of
from imgsum.extract.html.structured import Scripts, as_list, types_of

_PRODUCT_TYPES = frozenset({"Product", "ProductGroup", "ProductModel", "IndividualProduct", "Book"})
_PREVIEWS = frozenset({"og:image", "og:image:url", "og:image:secure_url"})
# Shopify's analytics script names the page's product, whatever the theme.
_SHOPIFY = re.compile(
    r'\{"product":\{"id":\d{1,20},[^{}]{0,200}?"vendor":("[^"]{0,100}"),"type":("[^"]{0,100}")'
)
_SCOPE = re.compile(r"/(?:Product|ProductGroup|IndividualProduct)/?$", re.IGNORECASE)
_MOST_VALUES = 60
_MOST_PROPERTIES = 200
_DEPTH_IN_SCOPE = 40


@dataclass(frozen=True, slots=True)
class Declared:
    """Texts are as the page has them, and may hold markup."""

    name: str
    description: str
    brand: str
    category: str
    price: JsonPrice | None
    photos: list[str]
    previews: list[str]
    """The photos for a link's preview. Many shops give their logo or a banner here."""
    previews_product: bool
    """Whether that preview says it is of a product."""
    breadcrumb: list[str]


def declared_product(
    tree: LexborHTMLParser, scripts: Scripts, meta: list[tuple[str, str]]
) -> Declared:
    things = scripts.declared_things()
    products = [thing for thing in things if not _PRODUCT_TYPES.isdisjoint(types_of(thing))]
    tags = dict(reversed(meta))
    product = _pages_own(products[:_MOST_VALUES], tree) or _in_microdata(tree)
    variants = [v for v in as_list(product.get("hasVariant"))[:_MOST_VALUES] if type(v) is dict]
    by_id = {thing["@id"]: thing for thing in things if type(thing.get("@id")) is str}
    images = product.get("image") or (variants[0].get("image") if variants else None)
    trail = next((thing for thing in things if "BreadcrumbList" in types_of(thing)), {})
    prices = (price_of(holder) for holder in (product, *variants[:1], _offer_in(tags)))
    price = next(filter(None, prices), None)
    vendor, product_type = _in_shopify_script(scripts)
    return Declared(
        name=_name(product),
        description=_name(product.get("description")),
        brand=_name(_followed(product.get("brand"), by_id))
        or tags.get("product:brand")
        or tags.get("og:brand")
        or vendor,
        category=_name(product.get("category")) or product_type,
        price=price and price._replace(unit=Unit.MAJOR),
        photos=[_url(_followed(image, by_id)) for image in as_list(images)[:_MOST_VALUES]],
        previews=[content.strip() for name, content in meta if name in _PREVIEWS],
        previews_product="product" in tags.get("og:type", "").lower(),
        breadcrumb=[
            _name(crumb) or _name(crumb.get("item"))
            for crumb in as_list(trail.get("itemListElement"))[:_MOST_VALUES]
            if type(crumb) is dict
        ],
    )


def _pages_own(products: list[dict[str, Any]], tree: LexborHTMLParser) -> dict[str, Any] | None:
    """The product that the title or heading names. Related products may be declared beside it, and
    a review widget may declare it again, with little more than its name."""
    if len(products) < 2:
        return next(iter(products), None)
    headings = tree.css("title, h1")[:_MOST_VALUES]
    shown = set(words_of(" ".join(map(shown_text, headings))).split())

    def rank(product: dict[str, Any]) -> tuple[bool, ...]:
        words = set(words_of(one_line(_name(product))).split())
        is_named = 2 * len(words & shown) >= len(words) > 0
        return is_named, "offers" in product, "image" in product, words <= shown

    return max(products, key=rank)


def _followed(value: Any, by_id: dict[str, dict[str, Any]]) -> Any:
    """The thing itself, where the value only refers to it."""
    is_reference = type(value) is dict and type(value.get("@id")) is str
    return by_id.get(value["@id"], value) if is_reference else value


def _name(value: Any) -> str:
    """A text, the name of a thing, or the first of several."""
    first = value[0] if type(value) is list and value else value
    name = first.get("name") if type(first) is dict else first
    return name if type(name) is str else ""


def _url(image: Any) -> str:
    if type(image) is dict:
        image = image.get("contentUrl") or image.get("url") or image.get("image")
    return without_entities(image).strip() if type(image) is str else ""


def _offer_in(tags: dict[str, str]) -> dict[str, Any]:
    for prefix in ("product:sale_price", "product:price", "og:price"):
        if amount := tags.get(f"{prefix}:amount"):
            return {"price": amount, "priceCurrency": tags.get(f"{prefix}:currency")}
    return {}


def _in_shopify_script(scripts: Scripts) -> tuple[str, str]:
    """The product's vendor and type."""
    for match in filter(None, map(_SHOPIFY.search, scripts.others)):
        with suppress(ValueError):
            return json.loads(match[1]), json.loads(match[2])
    return "", ""


def _in_microdata(tree: LexborHTMLParser) -> dict[str, Any]:
    """The product that holds the page's heading, or else its only one, in the shape of JSON-LD."""
    scopes = [node for node in tree.css("[itemtype*=Product i]") if _is_product(node)]
    with_heading = (scope for scope in scopes[:_MOST_VALUES] if scope.css_first("h1"))
    scope = scopes[0] if len(scopes) == 1 else next(with_heading, None)
    if scope is None:
        return {}
    product: dict[str, Any] = {}
    for node in scope.css("[itemprop]")[:_MOST_PROPERTIES]:
        name, holder = node.attrs.get("itemprop") or "", _scope_of(node)
        is_own = holder is not None and holder.mem_id == scope.mem_id
        in_offer = holder is not None and holder.attrs.get("itemprop") == "offers"
        if is_own and name == "image":
            product.setdefault(name, []).append(_attribute(node, "content", "href", "src"))
        elif name not in product and (
            (is_own and name in ("name", "description", "brand", "category"))
            or ((is_own or in_offer) and name in ("price", "priceCurrency"))
        ):
            inner = (node.css_first("[itemprop=name]") if name == "brand" else None) or node
            product[name] = _attribute(inner, "content") or inner.inner_html or ""
    return product


def _is_product(node: LexborNode) -> bool:
    return bool(_SCOPE.search((node.attrs.get("itemtype") or "").strip()))


def _scope_of(node: LexborNode) -> LexborNode | None:
    holder = node.parent
    for _ in range(_DEPTH_IN_SCOPE):
        if holder is None or not holder.is_element_node or "itemtype" in holder.attrs:
            break
        holder = holder.parent
    return holder if holder is not None and holder.is_element_node else None


def _attribute(node: LexborNode, *names: str) -> str:
    return next(filter(None, map(node.attributes.get, names)), "")
