"""Images with the shading and edges of a photo, in any format."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont


def picture(seed=0, size=(200, 150)):
    """Shaded patches of colour with sharp borders. One seed gives one scene at every size."""
    rng = np.random.default_rng(seed)

    def field(cells, resampling):
        colours = rng.integers(0, 256, (cells, cells, 3), np.uint8)
        return Image.fromarray(colours).resize((360, 360), resampling)

    scene = Image.blend(field(5, Image.BICUBIC), field(9, Image.NEAREST), 0.5)
    return scene.resize(size, Image.LANCZOS)


def saved(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def difference(jpeg, image):
    """The mean difference in levels, from what a loader gives."""
    loaded = Image.open(io.BytesIO(jpeg)).convert("RGB")
    return abs(np.asarray(loaded, int) - np.asarray(image.convert("RGB"))).mean()


def template_shot(label, side=400, seed=0):
    """A shaded tin on white. Those of one seed differ only in the few words on their label."""
    image = Image.new("RGB", (800, 800), "white")
    image.paste(picture(seed, (300, 520)), (250, 140))
    draw = ImageDraw.Draw(image)
    draw.rectangle((270, 340, 530, 460), "#f4f0e4")
    draw.text((400, 400), label, "#202020", font_size=30, anchor="mm")
    return image.resize((side, side), Image.LANCZOS)


def xmp(elements="", attributes=""):
    return (
        '<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" '
        f'xmlns:plus="http://ns.useplus.org/ldf/xmp/1.0/" {attributes}>{elements}'
        '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def data_mining(value):
    return xmp(f"<plus:DataMining>http://ns.useplus.org/ldf/vocab/DMI-{value}</plus:DataMining>")


def with_face(image, box):
    """The image with a drawn head that the detector takes for a face, in a square (x, y, side)."""
    head = Image.new("RGB", (200, 200), (190, 205, 220))
    draw = ImageDraw.Draw(head)
    draw.ellipse((10, 165, 190, 260), (40, 60, 110))
    draw.rectangle((80, 140, 120, 178), (200, 150, 120))
    draw.ellipse((44, 14, 156, 140), (60, 40, 30))
    draw.ellipse((54, 36, 146, 162), (228, 178, 148))
    for x in (80, 120):
        draw.ellipse((x - 14, 78, x + 14, 98), (205, 152, 125))
        draw.line((x - 13, 77, x + 13, 77), (70, 45, 35), 4)
        draw.ellipse((x - 10, 85, x + 10, 94), "white")
        draw.ellipse((x - 5, 84, x + 5, 94), (45, 30, 25))
    draw.polygon([(100, 92), (91, 118), (109, 118)], (208, 152, 122))
    draw.line((92, 118, 108, 118), (140, 85, 70), 3)
    draw.ellipse((83, 130, 117, 141), (175, 80, 80))
    draw.line((83, 135, 117, 135), (100, 40, 40), 2)
    left, top, side = box
    image = image.copy()
    image.paste(head.filter(ImageFilter.GaussianBlur(1.2)).resize((side, side)), (left, top))
    return image


def banner(lines=4):
    image = Image.new("RGB", (400, 300), (200, 30, 60))
    text = "\n".join(["WINTER SALE", "Free delivery", "on every order", "this weekend"][:lines])
    ImageDraw.Draw(image).text((30, 30), text, "white", ImageFont.load_default(46), spacing=14)
    return image
