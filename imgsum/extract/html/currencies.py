"""How shops write currencies, and the ISO 4217 codes that each spelling may stand for."""

from typing import NamedTuple


class Price(NamedTuple):
    amount: float
    codes: list[str]
    """The currencies that its sign may stand for."""


# Each sign or abbreviation with the codes that it may stand for, the likeliest first.
_SPELLINGS = (
    "$=USD,CAD,AUD,NZD,SGD,HKD,TWD,MXN,COP,CLP,ARS,UYU,JMD,TTD,BBD,BSD,BZD,FJD,GYD,NAD,XCD,BND,DOP"
    ",BMD,KYD,SRD,LRD,SBD,CUP"
    " £=GBP,EGP €=EUR ¥=JPY,CNY ￥=JPY,CNY ￡=GBP ₹=INR ₩=KRW ₪=ILS ₱=PHP ₦=NGN ₫=VND ฿=THB ₴=UAH"
    " ₺=TRY ₽=RUB ৳=BDT ₵=GHS ₨=PKR,INR,LKR,NPR,MUR,SCR ₸=KZT ₾=GEL ₼=AZN ₮=MNT ₡=CRC ៛=KHR ₭=LAK"
    " ֏=AMD ﷼=SAR,QAR,OMR,IRR \u20c1=SAR 円=JPY 元=CNY,TWD 원=KRW"
    " us$=USD c$=CAD ca$=CAD a$=AUD au$=AUD nz$=NZD s$=SGD hk$=HKD nt$=TWD mx$=MXN r$=BRL n$=NAD"
    " j$=JMD tt$=TTD e£=EGP gh¢=GHS cdn$=CAD can$=CAD cdn=CAD aus$=AUD sg$=SGD mex$=MXN col$=COP"
    " cl$=CLP ar$=ARS rd$=DOP ec$=XCD bz$=BZD bds$=BBD fj$=FJD u$s=USD u$d=USD u$=USD u.s.$=USD"
    " $u=UYU jp¥=JPY cn¥=CNY yen=JPY ＄=USD,TWD,HKD,SGD"
    " rs=INR,PKR,LKR,NPR,MUR,SCR nrs=NPR रू=NPR रु=NPR,INR රු=LKR rm=MYR rp=IDR tk=BDT taka=BDT"
    " টাকা=BDT ksh=KES kshs=KES tsh=TZS ush=UGX shs=UGX,KES,TZS ghc=GHS birr=ETB cfa=XOF,XAF"
    " fcfa=XAF,XOF dhs=AED,MAD"
    " د.إ=AED ر.س=SAR ر.ق=QAR د.ك=KWD ر.ع=OMR د.ب=BHD .د.ب=BHD د.ا=JOD ج.م=EGP د.م=MAD د.ت=TND"
    " kr=SEK,NOK,DKK,ISK zł=PLN kč=CZK lei=RON лв=BGN грн=UAH руб=RUB baht=THB đ=VND"
    " dkr=DKK skr=SEK nkr=NOK sfr=CHF :-=SEK"
    " euro=EUR euros=EUR rmb=CNY nis=ILS s/=PEN /-=INR,PKR,LKR,NPR,BDT,KES ,-=NOK,DKK,EUR,CZK,SEK"
    " рублей=RUB рубля=RUB рубль=RUB тг=KZT тенге=KZT сум=UZS сом=KGS ден=MKD дин=RSD лева=BGN"
    ' vnđ=VND บาท=THB ש"ח=ILS ש״ח=ILS جنيه=EGP درهم=AED,MAD ريال=SAR,QAR,OMR,IRR ریال=IRR د.ج=DZD'
    # The toman, which is ten rials, has no ISO code. Shops call it IRT.
    " دينار=KWD,JOD,BHD,IQD,TND,DZD,LYD تومان=IRT"
)
_CODES = (
    "USD EUR GBP CAD AUD NZD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN RSD UAH JPY CNY HKD SGD TWD"
    " KRW INR PKR LKR BDT NPR MVR MMK MYR IDR THB VND AED SAR QAR KWD BHD OMR JOD IQD LBP EGP TND"
    " DZD ILS ZAR NGN KES GHS UGX TZS RWF ETB ZMW MWK BWP MUR XOF XAF MXN BRL CLP JMD TTD XCD FJD"
    " ARS UYU LYD KZT PYG XPF GNF"
)
# These are also words, units or parts of a model's name: "4200K", "DT 770".
_DOUBTFUL = (
    "R=ZAR N=NGN P=PHP,BWP K=ZMW,PGK Ft=HUF DH=AED,MAD Dh=AED,MAD KD=KWD BD=BHD QR=QAR SR=SAR"
    " JD=JOD LE=EGP DT=TND TL=TRY PHP=PHP Php=PHP TRY=TRY MAD=MAD RUB=RUB COP=COP PEN=PEN GEL=GEL"
    " Fr=CHF,XOF,XAF р=RUB Р=RUB din=RSD"
)
# The currency that a doubtful or shared sign stands for on a page in this language.
_OF_LANGUAGE = (
    "ja=JPY sv=SEK no=NOK da=DKK is=ISK hu=HUF tr=TRY ru=RUB sr=RSD hr=RSD fa=IRR hi=INR zh=CNY"
)


def _table(spellings: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in spellings.split())
    return {spelling: codes.split(",") for spelling, codes in entries}


DOUBTFUL_CODES_OF = _table(_DOUBTFUL)
CODES_OF_LANGUAGE = _table(_OF_LANGUAGE)
CODES_OF = {code.lower(): [code] for code in _CODES.split()} | _table(_SPELLINGS)
SIGNS = {spelling for spelling in CODES_OF if len(spelling) == 1 and spelling != "đ"}
KNOWN_CODES = frozenset(c for codes in (CODES_OF | DOUBTFUL_CODES_OF).values() for c in codes)
WITH_THOUSANDTHS = frozenset({"KWD", "BHD", "OMR", "JOD", "TND", "LYD"})
_WITHOUT_MINOR_UNIT = frozenset(
    {"JPY", "KRW", "VND", "CLP", "PYG", "ISK", "UGX", "RWF", "GNF", "XOF", "XAF", "XPF"}
)


def minor_digits(code: str) -> int:
    """A currency's number of decimals: 2 for the dollar, 3 for the dinar and 0 for the yen."""
    return 0 if code in _WITHOUT_MINOR_UNIT else 3 if code in WITH_THOUSANDTHS else 2


def codes_of(word: str, surely_price: bool = True) -> list[str]:
    """The currencies that a word beside a number may stand for."""
    word = word if word == ":-" else word.strip("()[]*:\u200e\u200f").rstrip(".")
    return CODES_OF.get(word.lower()) or (surely_price and DOUBTFUL_CODES_OF.get(word)) or []


def codes_before(text: str, surely_price: bool = True) -> list[str]:
    """The currencies that the text just before a number may stand for."""
    rest, _, word = text.rstrip(" .:").rpartition(" ")
    if word[-1:] not in SIGNS:
        word = word.rpartition(":")[2]
        if word[:1] == "$":  # "$CA 20"
            return codes_of(word) or named_among(CODES_OF["$"], word[1:])
        return codes_of(word, surely_price)
    codes = codes_of(word) or CODES_OF[word[-1]]
    return named_among(codes, (word[:-1] or rest).rpartition(" ")[2]) or codes


def named_among(codes: list[str], word: str) -> list[str]:
    """Those of `codes` that a word beside the sign names, as in "AUD $", "NZ $" or "$20 (CDN)"."""
    word = word.strip("()[]*,.").replace(".", "")
    if not word.isupper() and word.lower() not in CODES_OF:
        return []
    spelled = CODES_OF.get(f"{word.lower()}$") if len(word) > 2 else None
    return [code for code in codes if word.upper() in (code, code[:2]) or [code] == spelled]


def codes_after(text: str, surely_price: bool = True) -> list[str]:
    """The currencies that the text just after a number may stand for. In "4.5 $20" there are none,
    since the sign belongs to the next number."""
    word, _, rest = text.partition(" ")
    if word[:1] in SIGNS and not word[1:2].isdigit():
        codes = codes_of(word) or CODES_OF[word[0]]
        return named_among(codes, word[1:] or rest.partition(" ")[0]) or codes
    codes = codes_of(word, surely_price) or codes_of(word.partition("/")[0].rstrip(",;"), False)
    return (len(codes) > 1 and named_among(codes, rest.partition(" ")[0])) or codes
