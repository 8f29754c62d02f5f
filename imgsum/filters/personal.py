"""Removes personal details and session tokens from texts and URLs."""

import re
from urllib.parse import unquote_plus

# Does not match "photo@2x.jpg". The look-behind keeps a long run of letters from being rescanned.
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]+@(?:[\w-]+\.)+(?!(?:jpe?g|png|webp|avif|gif|svg)\b)[^\W\d_]{2,}\b(?!\.\w)",
    re.IGNORECASE,
)
_GAP = r"[\s.‐-―-]"
# A bare run of digits is usually an item number, so only typical phone layouts match.
_PHONE = re.compile(
    rf"""(?:(?<![\w#+.-])|(?<=\.\.)|(?<=[^\W\d][.-])(?=[(+]))(?:
        \(?(?:[+＋]\s?|00(?=[1-9]\d?\d?\s))\d
        (?:(?:{_GAP}|[()/]){{0,2}}\d){{7,14}}                          # +44 (0)20 7946 0958
      | (?:1{_GAP}?)?(?:\([2-9]\d\d\){_GAP}?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}  # (415) 555-0132
      | \([2-9]\d\d\){_GAP}?\d{{7}} | [2-9]\d\d/\d{{3}}-\d{{4}}           # (415)5550132
      | 1{_GAP}8\d\d{_GAP}(?-i:[A-Z\d]{{3}}{_GAP}?[A-Z]{{4,6}})          # 1-800-EXAMPLE
      | 1[38]00\s\d{{3}}\s\d{{3,4}}                                      # 1300 555 012
      | (?=(?:[\s.()/-]{{0,2}}\d){{10}})(?<!\d\s)
        \(?0[1-9]\d{{0,3}}[)/]?{_GAP}?\d{{3,4}}{_GAP}\d{{3,4}}           # 020 7946 0958
      | \(?0[1-9]\d{{2,3}}[)/]?\s\d{{6,7}}                               # 01632 960123
      | 07\d{{9}}                                                        # 07700900123
      | 0[1-9](?:[ .]\d\d){{4}}                                          # 01 99 00 12 34
    )(?:x\d{{1,5}})?(?![\w%]|[.-]\d)""",
    re.VERBOSE,
)
_ANNOUNCED_PHONE = re.compile(
    r"(\b(?:call|tel|telephone|ph|mob|fax|whats\s?app|text|sms|hotline|contact|toll[ -]free"
    r"|(?:phone|mobile|cell)(?=\s*[:#]|\s+(?:us|no|number|orders?|\d{10,11})\b))\b|\bwa\.me/|[☎📞])"
    r"((?:[\s.:#]|\b(?:us|me|now|today|on|at|no|number|orders?|to)\b){0,8})"
    rf"\(?\+?\d(?:(?:{_GAP}|[()/]){{0,2}}\d){{6,14}}(?!\w)",
    re.IGNORECASE,
)

# Names of query parameters, in lower case and without separators.
_PRIVATE = re.compile(
    r".*(?:sess(?:ion)?(?:id|key)|token|secret|passw(?:or)?d|apikey|accesskey(?:id)?|email|clid)"
    r"|.*sessid.*|aspsessionid.*|xamz.*|xgoog.*|sess|.*(?<!ob)(?<!pos)session|auth(?:key|code)?|authorization"
    r"|sid|ssid|oscsid|zenid|cfid|xid|jwt|pwd|otp|mceid|kx|ke|hsenc|mkttok|srsltid"
)
# A photo's signature is the same for every visitor, and the photo cannot be fetched without it.
_PRIVATE_ON_A_PAGE = re.compile(r"sig|signature|nonce|wpnonce|ticket|formkey|phone|tel")
# These names count as a session only with a long value, since they have other uses too.
_SESSION = re.compile(r"(?:s|frontend|.*sid)=(?=.*\d)[0-9a-z]{26,}")
_INNER_PARAMETER = re.compile(r"[?&;]([\w.-]+)=([^?&;]*)")
_SHORT_NUMBER = re.compile(r"\d{1,6}")
_PASSWORD = re.compile(r"(?<=://)[^/?#]*@")
# ASP.NET keeps a session in the path for a visitor without cookies.
_PATH_SESSION = re.compile(r"/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)")
_PATH_PARAMETER = re.compile(r";([^/;=]+)=([^/;]*)")


def without_contacts(text: str) -> str:
    """Replaces e-mail addresses with "[e-mail]" and phone numbers with "[phone]"."""
    text = _EMAIL.sub("[e-mail]", text) if "@" in text else text
    return _ANNOUNCED_PHONE.sub(r"\1\2[phone]", _PHONE.sub("[phone]", text))


def public_url(url: str, is_photo: bool = False) -> str:
    """The URL without its password, session tokens and e-mail addresses, and otherwise
    unchanged."""
    url, mark, fragment = _PASSWORD.sub("", url, count=1).partition("#")
    path, asks, query = url.partition("?")
    # Cloud storage's download URLs (alt=media) need their token, which is public.
    is_download = is_photo and "alt=media" in query

    def is_private(name: str, value: str) -> bool:
        name = re.sub(r"[\W_]", "", unquote_plus(name).lower().removeprefix("amp;"))
        if _holds_email(value):
            return True
        if (is_download and name == "token") or (name == "sid" and _SHORT_NUMBER.fullmatch(value)):
            return False
        on_a_page = _PRIVATE_ON_A_PAGE.fullmatch(name) or _SESSION.fullmatch(f"{name}={value}")
        return bool(_PRIVATE.fullmatch(name) or (on_a_page and not is_photo))

    def holds_private(value: str) -> bool:
        """A page's parameter may be a URL with parameters of its own, as in next=."""
        inner = () if is_photo else _INNER_PARAMETER.findall(unquote_plus(value))
        return any(is_private(*pair) for pair in inner)

    path = _PATH_PARAMETER.sub(lambda p: "" if is_private(p[1], p[2]) else p[0], path)
    path = "/".join("-" if _holds_email(s) else s for s in _PATH_SESSION.sub("", path).split("/"))
    kept = [
        pair
        for pair in query.split("&")
        if not (is_private(pair.partition("=")[0], pair.split("=", 1)[-1]) or holds_private(pair))
    ]
    is_plain = "=" not in fragment and not _holds_email(fragment)
    return path + (asks + "&".join(kept)) * bool(kept) + (mark + fragment) * is_plain


def _holds_email(text: str) -> bool:
    return ("@" in text or "%" in text) and bool(_EMAIL.search(unquote_plus(unquote_plus(text))))
