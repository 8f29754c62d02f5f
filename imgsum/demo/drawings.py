"""Each kind of goods, drawn in a colour and in one of three styles."""

import math
from collections.abc import Callable

from imgsum.demo.canvas import Canvas, darker, lighter, mirrored

Drawing = Callable[[Canvas, str, int], None]

_WHITE, _INK, _WOOD, _LEATHER, _BRASS = "#fbfaf7", "#26262b", "#a9743f", "#7a4a28", "#c9a24b"


def t_shirt(c: Canvas, colour: str, style: int) -> None:
    c.shape(mirrored("40,14 26,18 18,24 7,41 21,49 28,39 28,60 27,88 40,89"), colour, 0.12)
    c.shape("40,14 50,16 60,14 58,24 42,24", darker(colour, 0.4), 0.2)
    c.line("40,14 42,24 58,24 60,14", darker(colour, 0.12), 2)
    for seam in ("26,19 29,29 28,39", "74,19 71,29 72,39", "9,39 22,46", "91,39 78,46"):
        c.line(seam, darker(colour, 0.2), 0.4)
    c.line("28,85 50,86.5 72,85", darker(colour, 0.2), 0.4)
    if style == 0:
        c.shape("56,35 66,35 66,45 61,47 56,45", darker(colour, 0.15), 0.08)
    elif style == 1:
        for y in range(42, 82, 7):
            c.line(f"29,{y} 50,{y + 1} 71,{y}", _WHITE, 2)
    else:
        c.oval("41,35 59,53", "#f7d774")
        c.shape("36,57 45,44 51,51 56,46 64,57", _WHITE, 0.04)


def mug(c: Canvas, colour: str, style: int) -> None:
    c.oval("56,33 90,71", darker(colour, 0.06), ring=6)
    c.box("17,26 69,84", colour, 10)
    c.box("17,26 69,40", colour, 0)
    c.oval("17,19 69,33", lighter(colour, 0.7))
    c.oval("19.5,21 66.5,31.5", darker(lighter(colour, 0.7), 0.2))
    c.oval("23,25 63,31.5", "#4b2c1a")
    if style == 1:
        for y in (48, 56, 64):
            c.line(f"18,{y} 30,{y + 4} 56,{y + 4} 68,{y}", _WHITE, 2)
    elif style == 2:
        for row, y in enumerate((41, 52, 63, 73)):
            for x in range(22 + row % 2 * 6, 62, 12):
                c.oval(f"{x},{y} {x + 4.5},{y + 4.5}", _WHITE)


def backpack(c: Canvas, colour: str, style: int) -> None:
    c.oval("41,6 59,28", darker(colour, 0.45), ring=2.4)
    for strap in ("34,22 12,36 13,66 26,82", "66,22 88,36 87,66 74,82"):
        c.line(strap, darker(colour, 0.5), 4.5)
    c.shape(mirrored("42,15 25,19 22,50 21,82 22,91 32,91"), colour)
    c.box("30,56 70,85", darker(colour, 0.14), 4)
    c.line("32,63 68,63", _INK, 1)
    c.line("62,63 62,71", _LEATHER, 1.6)
    if style == 1:
        c.shape(mirrored("42,15 25,19 23,38 25,47 36,48"), darker(colour, 0.22))
        for x in (36, 60):
            c.box(f"{x},30 {x + 4},60", _LEATHER, 1)
            c.box(f"{x - 1},46 {x + 5},51", _BRASS, 1)
    else:
        c.line("26,62 27,26 40,20 60,20 73,26 74,62", _INK, 0.9)
        c.shape("50,31 56,37 50,43 44,37", _LEATHER if style else _WHITE, 0.08)


def lamp(c: Canvas, colour: str, style: int) -> None:
    c.box("48.6,40 51.4,86", _BRASS, 0)
    if style == 0:
        c.shape(mirrored("46,52 45,58 32,68 35,84 42,89"), colour)
    elif style == 1:
        for corners in ("43,51 57,63", "40,61 60,76", "37,73 63,89"):
            c.oval(corners, colour)
    c.box("37,86 63,90", _BRASS if style == 2 else _WOOD, 1.5)
    shade = colour if style == 2 else "#f5dfae"
    c.shape(mirrored("35,11 22,46 36,48"), shade, 0.06)
    for step in range(-3, 4):
        c.line(f"{50 + step * 4},12 {50 + step * 7.4},46.5", darker(shade, 0.08), 0.4)
    c.line("57,48 57,55", _BRASS, 0.5)


def sneaker(c: Canvas, colour: str, style: int) -> None:
    top = 20 if style == 1 else 33
    c.shape(f"34,{top + 6} 38,{top - 4} 45,{top - 2} 48,{top + 12}", darker(colour, 0.3))
    upper = f"7,68 6,50 9,{top} 14,{top} 24,{top + 8} 35,{top + 6} 41,{top} 52,43 68,52 91,56 95,68"
    c.shape(upper, colour, 0.2)
    c.shape("74,66 76,53 90,55 95,61 95,67", _WHITE)
    c.shape("6,66 6.5,48 16,51 23,66", darker(colour, 0.25), 0.15)
    for step in range(5):
        x, y = 43 + step * 5.5, top + 3 + step * (48 - top) / 4.2
        c.oval(f"{x - 5},{y + 4} {x - 3},{y + 6}", _INK)
        c.line(f"{x - 4},{y + 5} {x + 1},{y - 1}", _WHITE, 1.5)
    if style == 2:
        c.line("25,60 38,53 48,61 62,57", _WHITE, 2.2)
    c.box("5,68 96,76", "#c79a62", 3.5)
    c.box("4.5,64 96.5,73.5", _WHITE, 3)
    c.line("6,68.5 95,68.5", darker(colour), 0.5)


def dress(c: Canvas, colour: str, style: int) -> None:
    for strap in ("41,8 40,22", "59,8 60,22"):
        c.line(strap, darker(colour, 0.1), 2.2)
    c.shape(mirrored("41,42 33,56 19,87 28,92 36,90 44,94"), colour, 0.18)
    c.shape(mirrored("50,25 45,20 39,16 35,25 39,34 41,45"), colour, 0.18)
    for step in range(-2, 3):
        c.line(f"{50 + step * 3},47 {50 + step * 7},66 {50 + step * 11},89", darker(colour, 0.16))
    c.box("39.5,41 60.5,45", _WHITE if style else _LEATHER, 1)
    if style == 1:
        for row, y in enumerate(range(51, 88, 7)):
            for step in range(row + 3):
                x = 49 + (step - (row + 2) / 2) * 7
                c.oval(f"{x},{y} {x + 2},{y + 2}", _WHITE)
    elif style == 2:
        for y in range(28, 88, 7):
            c.oval(f"49,{y} 51,{y + 2}", _WHITE)


def watch(c: Canvas, colour: str, style: int) -> None:
    metal = (_BRASS, "#b9bec6", "#d39c80")[style]
    face, marks = (darker(colour, 0.5), _WHITE) if style == 1 else (_WHITE, _INK)
    c.box("38,4 62,96", colour, 4)
    for x in (40.5, 59.5):
        c.line(f"{x},7 {x},93", lighter(colour, 0.5), 0.4)
    c.box("72,47 77,53", metal, 1)
    c.oval("26,26 74,74", metal)
    c.oval("29.5,29.5 70.5,70.5", face)
    for hour in range(12):
        c.line(f"{_on_dial(hour, 15.5)} {_on_dial(hour, 18.5)}", marks, 0.8)
    c.line(f"50,50 {_on_dial(10.1, 10)}", marks, 1.5)
    c.line(f"50,50 {_on_dial(1.8, 15)}", marks, 1)
    c.line(f"50,50 {_on_dial(7, 15)}", "#c8452f", 0.4)
    c.oval("48.5,48.5 51.5,51.5", metal)


def _on_dial(hour: float, radius: float) -> str:
    angle = hour * math.tau / 12
    return f"{50 + radius * math.sin(angle):.2f},{50 - radius * math.cos(angle):.2f}"


def sofa(c: Canvas, colour: str, style: int) -> None:
    for leg in ("14,68 12,78", "86,68 88,78"):
        c.line(leg, _WOOD, 2.4)
    c.box("11,30 89,66", darker(colour, 0.25), 5)
    c.box("9,61 91,70", darker(colour, 0.18), 2)
    seats = 3 if style == 1 else 2
    for seat in range(seats):
        left, right = (15.3 + 70 * seat / seats, 14.7 + 70 * (seat + 1) / seats)
        c.box(f"{left},27 {right},54", colour, 4)
        c.box(f"{left},53 {right},63", lighter(colour, 0.12), 3)
    for arm in ("4,43 16,70", "84,43 96,70"):
        c.box(arm, darker(colour, 0.08), 4.5)
    if style == 2:
        c.shape("17,39 33,36 35,53 19,55", "#f1e3c6", 0.12)
        c.shape("67,36 83,39 81,55 65,53", "#f1e3c6", 0.12)


def umbrella(c: Canvas, colour: str, style: int) -> None:
    c.line("50,9 50,78", "#70757d", 1.4)
    c.line("50,74 50,86 48,92 39,92 38,83", _WOOD, 3.2)
    c.shape(mirrored("44,14 22,19 9,36 7,51 8,51 17,44 28,51 28,51 39,44 50,51"), colour, 0.2)
    panel = (lighter(colour, 0.15), _WHITE, darker(colour, 0.3))[style]
    c.shape(mirrored("49,14 36,22 29,38 28,51 28,51 39,44 50,51 50,51"), panel, 0.2)
    c.line("50,14 50,50", darker(colour), 0.4)
