import io

import numpy as np
import pytest
import rasterio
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


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_taken_sideways_is_turned_upright_and_keeps_its_time(format):
    sideways = Image.new("RGB", (40, 20), "black")
    sideways.paste("white", (0, 0, 20, 20))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:01 13:20:05"
    upright = decode(encoded(sideways, format, exif=exif.tobytes()))
    assert (upright.size, upright.info["taken"]) == ((20, 40), "2024-05-01 13:20:05")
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


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("driver", ["PNG", "GTiff"])
def test_a_12_bit_colour_picture_is_not_black_even_with_a_hot_pixel(driver, tmp_path):
    values = np.ones((3, 80, 80), np.uint16) * np.array([4095, 2048, 0], np.uint16)[:, None, None]
    values[0, 0, 0] = 65535
    layout = {
        "driver": driver,
        "count": 3,
        "width": 80,
        "height": 80,
        "dtype": "uint16",
        "photometric": "RGB",
    }
    with rasterio.open(tmp_path / "deep", "w", **layout) as file:
        file.write(values)
    assert images.decode(tmp_path / "deep").getpixel((40, 40)) == (255, 128, 0)


def test_transparency_becomes_black():
    assert decode(encoded(Image.new("RGBA", (4, 4), (255, 0, 255, 0)), "PNG")).getpixel((0, 0)) == (0, 0, 0)


@pytest.mark.filterwarnings("ignore")
def test_faulty_exif_never_costs_the_picture():
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 3, ExifTags.Base.Make: "Camera", ExifTags.Base.XResolution: 72.0})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:01 13:20:05"
    sound = exif.tobytes()
    for position in range(6, len(sound)):
        for byte in (b"\x02", b"\x0b", b"\xff"):
            faulty = sound[:position] + byte + sound[position + 1 :]
            assert decode(encoded(picture(size=(8, 8)), exif=faulty, dpi=(72, 72))).size == (8, 8)


def test_a_huge_picture_is_refused():
    with pytest.raises(InputError, match="megapixels"):
        decode(encoded(Image.new("1", (9000, 9000)), "PNG"))
