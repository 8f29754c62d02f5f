"""Made-up shops in other languages and scripts, with no English in their text or markup."""

# ruff: noqa: E501

from typing import NamedTuple

import pytest

from imgsum.schemas.drops import Drop
from tests.extract.shops import HTML, PLAIN_CARD, listing, read, repeat

ALL = ["all"]


class Shop(NamedTuple):
    name: str
    price: str
    cart: str
    buy: str
    sort: str
    about: str


SHOPS = {
    "de": Shop("Schöne Tasse", "12,90 €", "Warenkorb", "In den Warenkorb", "Sortieren nach", "Wir versenden jede Bestellung in zwei Tagen, und die Rückgabe ist kostenlos."),
    "pl": Shop("Kubek ceramiczny", "49,90 zł", "Koszyk", "Dodaj do koszyka", "Sortuj według", "Każde zamówienie wysyłamy w ciągu dwóch dni, a zwrot jest bezpłatny."),
    "tr": Shop("Seramik kupa", "249,90 TL", "Sepetim", "Sepete Ekle", "Sıralama", "Her siparişi iki gün içinde gönderiyoruz ve iade ücretsizdir."),
    "ru": Shop("Кружка для чая", "1 290 руб.", "Корзина", "В КОРЗИНУ", "Сортировка", "Мы отправляем каждый заказ в течение двух дней, и вы можете бесплатно вернуть его."),
    "el": Shop("Κεραμική κούπα", "12,90 €", "Καλάθι", "Προσθήκη στο καλάθι", "Ταξινόμηση", "Στέλνουμε κάθε παραγγελία μέσα σε δύο ημέρες και η επιστροφή είναι δωρεάν."),
    "ar": Shop("كوب خزفي", "٤٥ ر.س", "سلة التسوق", "أضف إلى السلة", "ترتيب حسب", "نرسل كل طلب خلال يومين، ويمكنك إرجاعه مجانا إذا لم يعجبك."),
    "fa": Shop("لیوان سرامیکی", "۱۲۵,۰۰۰ تومان", "سبد خرید", "افزودن به سبد خرید", "مرتب‌سازی", "ما هر سفارش را در دو روز می‌فرستیم و شما می‌توانید آن را رایگان پس بدهید."),
    "he": Shop("ספל קרמיקה", "₪59", "סל קניות", "הוספה לסל", "מיין לפי", "אנחנו שולחים כל הזמנה בתוך יומיים, ואפשר להחזיר אותה בחינם."),
    "th": Shop("แก้วเซรามิก", "290 บาท", "ตะกร้าสินค้า", "หยิบใส่ตะกร้า", "เรียงตาม", "เราจัดส่งทุกคำสั่งซื้อภายในสองวันและคืนสินค้าได้ฟรี"),
    "ja": Shop("陶器のマグカップ", "1,980円(税込)", "カート", "カートに入れる", "並び替え", "ご注文は二日以内に発送いたします。返品は無料です。"),
    "zh": Shop("手工陶瓷马克杯", "售价：199元", "购物车", "加入购物车", "排序", "我们会在两天内发货，如果您不满意可以免费退货。"),
    "ko": Shop("도자기 머그컵", "12,900원", "장바구니", "장바구니 담기", "정렬", "모든 주문은 이틀 안에 발송되며 반품은 무료입니다."),
}  # fmt: skip


def markup_of(language, price=None, declared="", after=""):
    shop = SHOPS[language]
    card = (
        f'<li><a href="/x/@"><img src="/i/photo-@.jpg" alt="{shop.name} @"></a>'
        f'<a href="/x/@">{shop.name} @</a><p>{price or shop.price}</p><button>{shop.buy}</button></li>'
    )
    return (
        f'<html lang="{declared}"><title>{shop.name}</title><a href="/k">{shop.cart}</a>'
        f"<h1>{shop.name}</h1><label>{shop.sort}</label><ul>{repeat(card, 6)}</ul>{after}"
        f"<p>{shop.about}</p>"
    )


@pytest.mark.parametrize("language", SHOPS)
def test_a_listing_gives_its_language_names_prices_and_alt_texts(language):
    page = read(markup_of(language), languages=[language])
    names = [f"{SHOPS[language].name} {number}" for number in range(6)]
    assert (page.drop_reason, page.language, page.english) == (None, language, False)
    assert page.product_names == [image.alt for image in page.alt_images] == names
    assert all(page.product_prices)


def test_a_page_outside_the_chosen_languages_is_dropped_and_named():
    german = read(markup_of("de"), languages=["en", "fr"])
    assert (german.drop_reason, german.language) == (Drop.OTHER_LANGUAGE, "de")
    assert german.drop_detail.startswith("German")
    english = read(listing(repeat(PLAIN_CARD, 6)), languages=["de"])
    assert (english.drop_reason, english.language) == (Drop.OTHER_LANGUAGE, "en")
    assert not (german.is_usable_shop or english.is_usable_shop or english.alt_images)


@pytest.mark.parametrize("declared", ["en-US", "fr", "", "{{ locale }}", "zz"])
@pytest.mark.parametrize("language", ["de", "ru", "ja"])
def test_a_wrong_lang_attribute_is_overruled(language, declared):
    assert read(markup_of(language, declared=declared), languages=ALL).language == language


def test_the_lang_attribute_decides_between_languages_that_read_alike():
    about = "<p>Kami menghantar semua barang dalam dua hari dan anda tidak perlu membayar.</p>"
    cards = repeat(PLAIN_CARD.replace("Stoneware mug", "Cawan untuk minum kopi"), 6)
    markup = f'<html lang="{{}}"><title>Cawan</title><a href="/cart"></a><ul>{cards}</ul>{about}'
    assert [read(markup.format(tag), languages=ALL).language for tag in ("ms", "ID")] == [
        "ms",
        "id",
    ]


def test_a_shop_with_an_untranslated_theme_has_its_own_language_if_that_is_chosen():
    cards = repeat(PLAIN_CARD.replace("Stoneware mug", "Taza Grande Para El Desayuno"), 6)
    theme = "<p>the original price was higher, and you can add this to your cart right now</p>"
    about = "<p>Nuestras Tazas Son Hechas A Mano Y Las Enviamos En Dos Días A Todo El País</p>"
    markup = listing(cards, title="Tazas para el desayuno", after=about + theme * 4)
    markup = markup.replace("<html>", '<html lang="es">')
    assert (read(markup).language, read(markup).drop_reason) == ("en", None)
    assert read(markup, languages=ALL).language == "es"


@pytest.mark.parametrize(
    ("title", "name", "language"),
    [
        ("Jual Cangkir Keramik Murah dan Berkualitas", "Cangkir untuk minum kopi", "id"),
        ("Handmade mugs for your morning coffee", "Stoneware mug with a handle", "en"),
    ],
)
def test_a_shops_own_words_tell_its_language_under_an_english_theme(title, name, language):
    cards = repeat(PLAIN_CARD.replace("Stoneware mug", name.title()), 6)
    theme = "<p>the original price was higher, and you can add this to your cart right now</p>"
    about = "<p>Kami Mengirim Semua Pesanan Dalam Dua Hari, Dan Anda Bisa Mengembalikannya</p>"
    markup = listing(cards, title=title, after=about + theme * 4)
    markup = markup.replace("<html>", '<html lang="en-US">')
    assert read(markup, languages=ALL).language == language
    assert read(markup, languages=["en", "fr"]).language == "en"


def test_suggestions_are_not_the_listing():
    others = repeat('<li><a href="/y/@"><img src="/i/other-@.jpg">茶碗 @</a><p>500円</p></li>', 9)
    page = read(
        markup_of("ja", after=f"<div><h2>関連商品</h2><ol>{others}</ol></div>"), languages=ALL
    )
    assert page.product_prices == [1980] * 6


@pytest.mark.parametrize(
    ("language", "encoding", "host"),
    [("ru", "cp1251", "ru"), ("ru", "cp1251", "com"), ("ja", "shift_jis", "jp"), ("zh", "gbk", "com"), ("ko", "euc_kr", "kr"), ("el", "cp1253", "gr"), ("pl", "iso8859_2", "pl"), ("tr", "cp1254", "com.tr"), ("he", "cp1255", "co.il")],
)  # fmt: skip
def test_an_undeclared_legacy_encoding_is_read(language, encoding, host):
    body = markup_of(language).encode(encoding)
    page = read(body, f"https://example.{host}/x", [(HTML[0][0], "text/html")], languages=ALL)
    assert (page.title, page.language) == (SHOPS[language].name, language)


PRICES = [
    ("de", "1.299 €", 1299, "EUR"),
    ("pl", "1 299,90 zł", 1299.9, "PLN"),
    ("pl", "1 299 Kč", 1299, "CZK"),
    ("pl", "12 990 Ft", 12990, "HUF"),
    ("ru", "<del>1 290 р.</del><b>990 р.</b>", 990, "RUB"),
    ("tr", "<del>1.299 TL</del><b>999 TL</b>", 999, "TRY"),
    ("pl", "1.299,00 din.", 1299, "RSD"),
    ("pl", "250.000đ", 250000, "VND"),
    ("tr", "1.299,00 TL", 1299, "TRY"),
    ("tr", "1.299 TL", 1299, "TRY"),
    ("tr", "<b>249,90 TL</b><i>50,00 TL indirim</i>", 249.9, "TRY"),
    ("ru", "1 290 р.", 1290, "RUB"),
    ("ru", "от 1 860 <i>Р</i>", 1860, "RUB"),
    ("ru", "1 290 рублей", 1290, "RUB"),
    ("ru", "1290руб.", 1290, "RUB"),
    ("ru", "1 290 ГРН", 1290, "UAH"),
    ("ru", "12 900 тг", 12900, "KZT"),
    ("ru", "<b>1 290 ₽</b><i>Скидка 200 ₽</i>", 1290, "RUB"),
    ("ru", "<b>12 900 ₽</b><i>1 075 ₽/мес</i>", 12900, "RUB"),
    ("ru", "<b>Цена 990 ₽</b><i>1 290 ₽</i>", 990, "RUB"),
    ("ar", "\u200f١٬٢٥٠٫٥٠ ر.س\u200f", 1250.5, "SAR"),
    ("ar", "450 جنيه", 450, "EGP"),
    ("ar", "45 ريال", 45, None),
    ("ar", "12.500 د.ك", 12.5, "KWD"),
    ("ar", "<b>450 ج.م</b><i>وفر 50 ج.م</i>", 450, "EGP"),
    ("fa", "۱۲۵,۰۰۰ تومان", 125000, "IRT"),
    ("he", "\u200f1,290.00 \u200f₪", 1290, "ILS"),
    ("he", '120 ש"ח', 120, "ILS"),
    ("th", "ราคา1,290บาท", 1290, "THB"),
    ("th", "฿๑,๒๙๐", 1290, "THB"),
    ("th", "₹१,२९९", 1299, "INR"),
    ("ja", "価格1,980円税込", 1980, "JPY"),
    ("ja", "￥１，９８０", 1980, "JPY"),
    ("ja", "1,800円(税抜) <b>1,980円(税込)</b>", 1980, "JPY"),
    ("ja", "<b>1,980円</b><i>送料500円</i>", 1980, "JPY"),
    ("ja", "<b>1,980円</b><i>200円引き</i>", 1980, "JPY"),
    ("ja", "€1,299", 1299, "EUR"),
    ("ja", "1万2900円", None, None),
    ("zh", "售價NT$1,280", 1280, "TWD"),
    ("zh", "¥199.00起", 199, "CNY"),
    ("ko", "판매가 12,900원", 12900, "KRW"),
    ("ko", "<b>12,900원</b><i>배송비 3,000원</i>", 12900, "KRW"),
]


@pytest.mark.parametrize(("language", "written", "amount", "currency"), PRICES)
def test_local_prices(language, written, amount, currency):
    page = read(markup_of(language, written), languages=ALL)
    assert (set(page.product_prices), page.currency) == ({amount}, currency)
