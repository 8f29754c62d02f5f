"""Mends the JSON that shops' templates write by pasting text between quotes.

json-repair takes quadratic time on stray quotes and can lose the key after one, and chompjs
refuses them.
"""

import json
import re

_KEY = r'"(?:[^"\\]|\\.){0,200}+"\s*+:'
_COMMENT_START = r"/\*|//\s|//\w[^\"\n]{0,200}+\n|<!--"
_LAST = r"[}\]]\s*+(?:[,;{}\[\]\"/<-]|\Z)"
# A quote ends a string only if valid JSON follows. Any other is an inch mark or a quotation.
_AFTER_VALUE = rf"[\s,]*+(?:{_KEY}|{_LAST}|{_COMMENT_START}|\Z)"
_AFTER_ELEMENT = rf"\s*+(?:[,:]|{_LAST}|{_COMMENT_START}|\Z)|\s++\""
_VALUE = re.compile(rf'"((?:[^"\\]++|\\.?|"(?!{_AFTER_VALUE}))*+)"?', re.DOTALL)
_ELEMENT = re.compile(rf'"((?:[^"\\]++|\\.?|"(?!{_AFTER_ELEMENT}))*+)"?', re.DOTALL)
_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|<!--[^<>{}]*+>?)"
    r'|(?P<mark>[{}\[\]:,"])|[^\s{}\[\]:,"/]++'
)
_CDATA_MARK = re.compile(r"(?://[ \t]{0,9}+)?<!\[CDATA\[")
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?")
_DECIMAL_COMMA = re.compile(r",[0-9]{1,3}+(?=\s{0,200}+[,}])")
_TO_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\\'|["\\]')
_ESCAPED = {'"': '\\"', "\\": "\\\\", "\\'": "'"}


def mended(text: str) -> str:
    """The JSON without comments, with its commas fixed, and stray quotes and backslashes
    escaped."""
    text = _CDATA_MARK.sub(" ", text)
    tokens = ["["]
    position = 0
    while match := _TOKEN.search(text, position):
        token, position = match[0], match.end()
        is_value = tokens[-1] == ":"
        if is_value and token in (",", "}"):  # The template had nothing to put there.
            tokens.append("null")
        if match["comment"] or token == ",":
            continue
        if token == '"' and (
            string := (_VALUE if is_value else _ELEMENT).match(text, position - 1)
        ):
            token, position = f'"{_TO_ESCAPE.sub(_escaped, string[1])}"', string.end()
        elif not match["mark"]:
            if is_value and token.isdigit() and (cents := _DECIMAL_COMMA.match(text, position)):
                token, position = token + cents[0], cents.end()
            token = token if _LITERAL.fullmatch(token) else json.dumps(token)
        if tokens[-1] not in ("{", "[", ":") and token not in ("}", "]", ":"):
            tokens.append(",")
        tokens.append(token)
    return "".join(tokens[1:])


def _escaped(match: re.Match[str]) -> str:
    return match[1] or _ESCAPED[match[0]]
