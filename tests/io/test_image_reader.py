import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from cloud2curve import InputError
from cloud2curve.formats import images
from cloud2curve.formats.images import read_pictures

pillow_heif.register_heif_opener()

MARKED = np.full((32, 48), 255, np.uint8)
MARKED[8:16, 8:40] = 0


def encoded(image, format="PNG", **saving):
    file = io.BytesIO()
    image.save(file, format, **saving)
    return file.getvalue()


def read(source):
    (picture,) = read_pictures(source)
    assert picture.pixels.dtype == np.uint8 and picture.pixels.flags.c_contiguous and picture.pixels.flags.writeable
    return picture


def grey(source):
    pixels = read(source).pixels
    return pixels.mean(axis=2) if pixels.ndim == 3 else pixels.astype(float)


def png_header(width, height):
    body = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + body + struct.pack(">I", zlib.crc32(body)) + b"\0\0\0\0IDAT"


KINDS = {
    "PNG": ["1", "L", "P", "LA", "RGB", "RGBA"],
    "JPEG": ["L", "RGB", "CMYK"],
    "TIFF": ["1", "L", "P", "RGB", "CMYK"],
    "BMP": ["1", "P", "RGB"],
    "GIF": ["P"],
    "WEBP": ["RGB"],
    "HEIF": ["RGB"],
}


@pytest.mark.parametrize(("format", "mode"), [(format, mode) for format, modes in KINDS.items() for mode in modes])
def test_every_format_and_mode_gives_the_same_picture(format, mode, tmp_path):
    (tmp_path / "wrong.JPG").write_bytes(encoded(Image.fromarray(MARKED).convert(mode), format))
    assert np.abs(grey(tmp_path / "wrong.JPG") - MARKED).mean() < 2


@pytest.mark.parametrize(("format", "full"), [("PNG", 65535), ("TIFF", 65535), ("TIFF", 4095)])
def test_deep_samples_are_scaled_not_clipped(format, full):
    ramp = np.linspace(0, full, 256).round().astype(np.uint16)[None]
    assert read(encoded(Image.fromarray(ramp), format)).pixels.tolist() == [list(range(256))]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_upright(format, orientation):
    image = Image.fromarray(MARKED[:, 16:]).resize((48, 32)).convert("RGB")
    image.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(image))[..., 0]
    assert np.abs(grey(encoded(image, format, exif=image.getexif().tobytes())) - upright).mean() < 4


@pytest.mark.parametrize(
    ("ink", "ground"), [((0, 0, 0), 255), ((255, 255, 255), 0), ((255, 230, 0), 255), ((20, 40, 160), 255)]
)
def test_lines_on_a_transparent_ground_show(ink, ground):
    pixels = read(encoded(Image.fromarray(np.dstack([np.full((32, 48, 3), ink, np.uint8), 255 - MARKED])))).pixels
    assert tuple(pixels[10, 10]) == ink and tuple(pixels[0, 0]) == (ground,) * 3


def test_a_white_shape_with_a_dark_outline_lies_on_white():
    sticker = np.zeros((60, 60, 2), np.uint8)
    sticker[15:45, 15:45] = 0, 255
    sticker[16:44, 16:44, 0] = 255
    assert read(sticker).pixels[0, 0] == 255


def test_a_sheet_with_clear_corners_is_extended():
    sheet = np.dstack([np.where(MARKED, 40, 230), np.full_like(MARKED, 255)]).astype(np.uint8)
    sheet[:4, :4, 1] = 0
    assert read(sheet).pixels[0, 0] == 40


def test_each_page_of_a_tiff_but_one_frame_of_an_animation():
    first, second = Image.fromarray(MARKED), Image.fromarray(MARKED.T.copy())
    pages = read_pictures(encoded(first, "TIFF", save_all=True, append_images=[second]))
    assert [page.pixels.shape for page in pages] == [(32, 48), (48, 32)]
    assert (grey(encoded(first, "GIF", save_all=True, append_images=[ImageOps.invert(first)])) == MARKED).all()


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP"])
@pytest.mark.parametrize(("stated", "real"), [(300, (300, 300)), (72, None), (96, None)])
def test_resolution_is_kept_unless_it_is_a_placeholder(format, stated, real):
    assert read(encoded(Image.fromarray(MARKED), format, dpi=(stated, stated))).dpi == real


def test_a_large_image_is_converted_in_strips(monkeypatch):
    monkeypatch.setattr(images, "_STRIP_PIXELS", 48 * 5)
    assert (grey(encoded(Image.fromarray(MARKED).convert("P"))) == MARKED).all()


@pytest.mark.parametrize(
    "array",
    [MARKED > 0, MARKED / 255, MARKED.astype(float), MARKED.astype(int), MARKED * np.uint16(257), MARKED[..., None]],
)
def test_arrays_of_any_type(array):
    assert (read(array).pixels == MARKED).all()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a readable"),
        (encoded(Image.fromarray(MARKED))[:60], "truncated"),
        (encoded(Image.fromarray(MARKED), "JPEG")[:-20], "truncated"),
        (png_header(11_000, 11_000), "too large at 11,000 × 11,000 pixels: the limit is 120 megapixels"),
        (png_header(70_000, 1), "too large"),
        (png_header(12_032, 9_024), "truncated"),  # 108 megapixels pass the limit
        (np.zeros((3, 40, 40)), "must be"),
        (np.full((4, 4), np.nan), "not finite"),
        ("missing.png", "missing.png: No such file"),
        (7, "give a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_with_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        read(source)


@given(st.sampled_from(["PNG", "JPEG", "TIFF", "GIF", "WEBP"]), st.floats(0, 1), st.integers(0, 255), st.booleans())
def test_a_damaged_file_gives_a_picture_or_an_input_error(format, where, byte, cut):
    data = bytearray(encoded(Image.fromarray(MARKED), format))
    at = int(where * (len(data) - 1))
    data[at : None if cut else at + 1] = [byte]
    try:
        assert read(bytes(data)).pixels.size
    except InputError as error:
        assert str(error).startswith("image") and "\n" not in str(error)
