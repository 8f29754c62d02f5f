"""How many photos the rule against graphics loses, and how many graphics it lets in.

    python -m benchmarks.placeholders ../shared

The photos are real. The graphics are drawn here and the placeholders are blurred here, since the
shops' own are too few to count.
"""

import io
import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from benchmarks.product_photos import product_photos
from imgsum.extract.images.convert import as_shown
from imgsum.extract.images.image import read_photo
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits

WORDS = ["No image", "NO IMAGE\nAVAILABLE", "Photo\ncoming soon", "SALE", "Gift card", "-20%"]


def graphic(seed: int) -> Image.Image:
    """A "no image" tile, a badge, a logo or a size chart, with smoothed edges."""
    rng = random.Random(seed)
    kind = seed % 4
    grey, bright = (rng.randrange(90, 222),) * 3, tuple(rng.randbytes(3))
    pale = (rng.randrange(236, 256),) * 3
    image = Image.new("RGBA", (800, 800), (0, 0, 0, 0) if kind == 2 else pale)
    draw = ImageDraw.Draw(image)

    def write(at: tuple[int, int], text: str, size: int, colour: object) -> None:
        draw.text(at, text, colour, ImageFont.load_default(size), "mm", align="center")

    if kind == 0:
        if rng.random() < 0.5:
            draw.rounded_rectangle((250, 180, 550, 420), 20, None, grey, rng.randrange(6, 24))
            draw.polygon([(280, 390), (370, 280), (430, 350), (470, 310), (520, 390)], grey)
            draw.ellipse((450, 220, 500, 270), grey)
        write((400, 540), rng.choice(WORDS[:3]), rng.randrange(20, 100), grey)
    elif kind == 1:
        draw.regular_polygon((400, 400, 360), rng.choice([4, 6, 40]), fill=bright)
        write((400, 400), rng.choice(WORDS[3:]), rng.randrange(90, 140), "white")
    elif kind == 2:
        for _ in range(3):
            centre = rng.randrange(250, 550), rng.randrange(200, 400), rng.randrange(60, 160)
            draw.regular_polygon(centre, rng.choice([3, 5, 40]), fill=tuple(rng.randbytes(3)))
        write((400, 650), "Alder & Sons", rng.randrange(70, 120), bright)
    else:
        draw.rectangle((0, 0, 800, 100), bright)
        for y in range(150, 800, 100):
            draw.line((0, y + 50, 800, y + 50), grey, 3)
            for x in range(100, 800, 200):
                write((x, y), f"{rng.randrange(200)} cm", 40, "black")
    side = rng.randrange(150, 700)
    return image.resize((side, side), rng.choice([Image.LANCZOS, Image.BOX, Image.BICUBIC]))


def placeholder(photo: Image.Image, seed: int) -> Image.Image:
    """What lazy loaders show first: the photo blurred, or a tiny copy stretched."""
    rng = random.Random(seed)
    if seed % 2:
        return photo.filter(ImageFilter.GaussianBlur(max(photo.size) * rng.uniform(0.013, 0.08)))
    tiny = photo.copy()
    tiny.thumbnail((rng.randrange(8, 33),) * 2)
    return tiny.resize(photo.size, rng.choice([Image.BICUBIC, Image.BILINEAR]))


def share_dropped(images: list[Image.Image], formats: list[str]) -> float:
    """The images take the formats in turn."""
    dropped = 0
    for number, image in enumerate(images):
        file = io.BytesIO()
        image.save(file, formats[number % len(formats)], compress_level=1, method=1, speed=10)
        found = read_photo(file.getvalue(), ImageLimits(convert=True))
        dropped += getattr(found, "reason", None) is Drop.NOT_A_PHOTO
    return dropped / len(images)


def shares_dropped(shared: Path, every: int = 1) -> dict[str, float]:
    photos = product_photos(shared)[::every]
    images = [as_shown(Image.open(io.BytesIO(photo.data))) for photo in photos]
    held_out = [image for image, photo in zip(images, photos, strict=True) if photo.held_out]
    tuning = [image for image, photo in zip(images, photos, strict=True) if not photo.held_out]
    mixed = ["PNG", "WEBP", "AVIF"]
    return {
        "Photos, tuning sites": share_dropped(tuning, mixed),
        "Photos, held-out sites": share_dropped(held_out, mixed),
        "Photos, reduced to 256 colours": share_dropped(
            [image.quantize() for image in images[::8]], ["PNG"]
        ),
        "Blurred placeholders": share_dropped(
            [placeholder(image, seed) for seed, image in enumerate(images[::4])], mixed
        ),
        # Other seeds than those that the rule was tuned on.
        "Drawn graphics": share_dropped(
            [graphic(n) for n in range(1000, 1000 + 600 // every)], mixed
        ),
    }


if __name__ == "__main__":
    print("| Images | Dropped as `not_a_photo` |\n|---|---|")
    for name, share in shares_dropped(Path(sys.argv[1])).items():
        print(f"| {name} | {share:.1%} |")
