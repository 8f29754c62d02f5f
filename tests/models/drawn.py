from functools import cache

from imgsum.demo import drawings
from imgsum.demo.canvas import Canvas
from imgsum.models.local_vision import LocalVision
from imgsum.schemas.settings.vision import MULTILINGUAL, SafetySettings, VisionSettings


@cache
def drawn(goods, colour="#2c4270", style=0):
    canvas = Canvas()
    getattr(drawings, goods)(canvas, colour, style)
    return canvas.jpeg()


@cache
def default_vision():
    return LocalVision(VisionSettings(), SafetySettings())


@cache
def multilingual_vision():
    return LocalVision(VisionSettings(**MULTILINGUAL), SafetySettings())
