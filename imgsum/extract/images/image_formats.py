"""The name of a file's format, from its first bytes. URLs and Content-Type are often wrong."""

import re

_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "WebP": rb"RIFF.{4}WEBP",
        "AVIF": rb".{4}ftyp(.{4}){0,8}avi[fs]",
        "HEIC": rb".{4}ftyp(hei|hev|mif1|msf1)",
        "GIF": rb"GIF8[79]a",
        "BMP": rb"BM.{4}\0\0\0\0",
        "TIFF": rb"II\*\0|MM\0\*",
        "ICO": rb"\0\0\x01\0",
        "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
        "JPEG 2000": rb"\0\0\0\x0cjP  ",
        "HTML": rb"(?i)[^\0]*?<(!doctype html|html|head|body)\b",
        "SVG": rb"(?i)[^\0]*?<(!doctype )?svg\b",
        "empty": rb"\Z",
    }.items()
}


def format_of(data: bytes) -> str:
    head = data[:1024]
    return next((name for name, sign in _SIGNATURES.items() if sign.match(head)), "unknown")
