"""How shops write currencies, and which ISO 4217 code a sign stands for on a page."""

import re
from collections import Counter

# Each sign or abbreviation with the codes that it may stand for, the likeliest first.
_SPELLINGS = (
    "$=USD,CAD,AUD,NZD,SGD,HKD,TWD,MXN,COP,CLP,ARS,UYU,JMD,TTD,BBD,BSD,BZD,FJD,GYD,NAD,XCD,BND,DOP"
    " £=GBP,EGP €=EUR ¥=JPY,CNY ￥=JPY,CNY ￡=GBP ₹=INR ₩=KRW ₪=ILS ₱=PHP ₦=NGN ₫=VND ฿=THB ₴=UAH"
    " ₺=TRY ₽=RUB ৳=BDT ₵=GHS ₨=PKR,INR,LKR,NPR,MUR,SCR ₸=KZT ₾=GEL ₼=AZN ₮=MNT ₡=CRC ៛=KHR ₭=LAK"
    " ֏=AMD ﷼=SAR,QAR,OMR,IRR \u20c1=SAR 円=JPY 元=CNY,TWD 원=KRW"
    " us$=USD c$=CAD ca$=CAD a$=AUD au$=AUD nz$=NZD s$=SGD hk$=HKD nt$=TWD mx$=MXN r$=BRL n$=NAD"
    " j$=JMD tt$=TTD e£=EGP gh¢=GHS"
    " rs=INR,PKR,LKR,NPR,MUR,SCR nrs=NPR रू=NPR रु=NPR,INR රු=LKR rm=MYR rp=IDR tk=BDT taka=BDT"
    " টাকা=BDT ksh=KES kshs=KES tsh=TZS ush=UGX shs=UGX,KES,TZS ghc=GHS birr=ETB cfa=XOF,XAF"
    " fcfa=XAF,XOF dhs=AED,MAD"
    " د.إ=AED ر.س=SAR ر.ق=QAR د.ك=KWD ر.ع=OMR د.ب=BHD .د.ب=BHD د.ا=JOD ج.م=EGP د.م=MAD د.ت=TND"
    " kr=SEK,NOK,DKK,ISK zł=PLN kč=CZK lei=RON лв=BGN грн=UAH руб=RUB baht=THB đ=VND"
    " euro=EUR euros=EUR rmb=CNY nis=ILS s/=PEN /-=INR,PKR,LKR,NPR,BDT,KES ,-=NOK,DKK,EUR,CZK,SEK"
)
_CODES = (
    "USD EUR GBP CAD AUD NZD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN RSD UAH JPY CNY HKD SGD TWD"
    " KRW INR PKR LKR BDT NPR MVR MMK MYR IDR THB VND AED SAR QAR KWD BHD OMR JOD IQD LBP EGP TND"
    " DZD ILS ZAR NGN KES GHS UGX TZS RWF ETB ZMW MWK BWP MUR XOF XAF MXN BRL CLP JMD TTD XCD FJD"
)
# These are also words, units or parts of a model's name: "4200K", "DT 770".
_DOUBTFUL = (
    "R=ZAR N=NGN P=PHP,BWP K=ZMW,PGK Ft=HUF DH=AED,MAD Dh=AED,MAD KD=KWD BD=BHD QR=QAR SR=SAR"
    " JD=JOD LE=EGP DT=TND TL=TRY PHP=PHP Php=PHP TRY=TRY MAD=MAD RUB=RUB COP=COP PEN=PEN GEL=GEL"
)


def _table(spellings: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in spellings.split())
    return {spelling: codes.split(",") for spelling, codes in entries}


DOUBTFUL_CODES_OF = _table(_DOUBTFUL)
CODES_OF = {code.lower(): [code] for code in _CODES.split()} | _table(_SPELLINGS)
SIGNS = {spelling for spelling in CODES_OF if len(spelling) == 1 and spelling != "đ"}
WITH_THOUSANDTHS = frozenset({"KWD", "BHD", "OMR", "JOD", "TND"})

_DECLARED = re.compile(
    rb"urrency(?:_?[cC]ode)?(?:\\?\" ?: ?\\?\"|\" content=\"| = \{\"active\":\")([A-Z]{3})\b"
)


def codes_of(word: str, surely_price: bool = True) -> list[str]:
    """The currencies that a word beside a number may stand for."""
    word = word.strip("()[]*:\u200e\u200f").rstrip(".")
    return CODES_OF.get(word.lower()) or (surely_price and DOUBTFUL_CODES_OF.get(word)) or []


def codes_before(text: str, surely_price: bool = True) -> list[str]:
    """The same for the text that leads up to a number."""
    rest, _, word = text.rstrip(" .:").rpartition(" ")
    if word[-1:] not in SIGNS:
        return codes_of(word.rpartition(":")[2], surely_price)
    codes = codes_of(word) or CODES_OF[word[-1]]
    country = (word[:-1] or rest).rpartition(" ")[2]  # "AUD $" and "NZ $"
    return [code for code in codes if country in (code, code[:2])] or codes


def codes_after(text: str, surely_price: bool = True) -> list[str]:
    """The same for the text that follows a number. In "4.5 $20" the sign is the next number's."""
    word = text.partition(" ")[0]
    if word[:1] in SIGNS and not word[1:2].isdigit():
        return CODES_OF[word[0]]
    return codes_of(word, surely_price)


def currency_of(shown: list[list[str]], markup: bytes, host: str) -> str | None:
    """`shown` has what each price's sign may mean. The page's data, then its country, decide."""
    if not shown:
        return None
    [(codes, _)] = Counter(map(tuple, shown)).most_common(1)
    if len(codes) == 1:
        return codes[0]
    for match in _DECLARED.finditer(markup):
        if (code := match[1].decode()) in codes or not codes:
            return code
    country = host.rpartition(".")[2].upper()
    return next((code for code in codes if code[:2] == country), codes[0] if codes else None)
