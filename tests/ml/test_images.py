import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from ml import images
from ml.errors import InputError
from tests.pictures import encoded, picture


def decode(content, **options):
    return images.decode(io.BytesIO(content), **options)


@pytest.mark.parametrize("format", images.FORMATS)
def test_every_format_gives_the_same_colours(format):
    decoded = decode(encoded(Image.new("RGB", (20, 10), (200, 150, 80)), format))
    assert decoded.size == (20, 10)
    assert decoded.getpixel((5, 5)) == pytest.approx((200, 150, 80), abs=3)


def test_a_photo_taken_sideways_is_turned_upright():
    sideways = Image.new("RGB", (40, 20), "black")
    sideways.paste("white", (0, 0, 20, 20))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright = decode(encoded(sideways, exif=exif))
    assert upright.size == (20, 40)
    assert upright.getpixel((10, 5))[0] > 240 > 15 > upright.getpixel((10, 35))[0]


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_pictures_keep_their_contrast(bits):
    ramp = np.linspace(0, 2**bits - 1, 256).round().astype(np.uint16)[None]
    assert np.asarray(decode(encoded(Image.fromarray(ramp), "PNG")))[0, :, 0].tolist() == list(range(256))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "Not a JPEG"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "Not a JPEG"),
        (encoded(picture(size=(400, 400)))[:5000], "damaged or incomplete"),
        (encoded(picture(size=(400, 400)), "PNG")[:5000], "damaged or incomplete"),
    ],
    ids=["empty", "svg", "cut jpeg", "cut png"],
)
def test_bad_files_are_refused_with_a_reason(content, reason):
    with pytest.raises(InputError, match=reason):
        decode(content, min_side=64)


def test_a_huge_picture_is_refused():
    with pytest.raises(InputError, match="megapixels"):
        decode(encoded(Image.new("1", (9000, 9000)), "PNG"))
