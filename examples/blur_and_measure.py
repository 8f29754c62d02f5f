"""A photo step that adds a column, drops dark photos, and blurs the corner of the rest.

PYTHONPATH=examples imgsum build CRAWL --out DIR --config FILE.toml
with `steps = ["blur_and_measure:BlurAndMeasure"]` in the file.
"""

from PIL import ImageFilter, ImageStat

import imgsum


class BlurAndMeasure(imgsum.PhotoStep):
    """Blurs the lower right corner, where watermarks tend to be."""

    reasons = {"too_dark": "the photo is nearly black"}
    columns = {"brightness": (float, "The mean grey level, from 0 to 255")}

    def process(self, photo):
        brightness = ImageStat.Stat(photo.image.convert("L")).mean[0]
        if brightness < 20:
            return self.drop("too_dark", f"{brightness:.0f}")
        image, corner = (
            photo.image,
            (photo.width * 3 // 4, photo.height * 3 // 4, *photo.image.size),
        )
        image.paste(image.crop(corner).filter(ImageFilter.GaussianBlur(8)), corner)
        return {"image": image, "brightness": brightness}
