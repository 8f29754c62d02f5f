"""Images with the shading and edges of a photo, in any format."""

import io

import numpy as np
from PIL import Image, ImageDraw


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
