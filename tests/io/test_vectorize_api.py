import numpy as np
import pytest

import cloud2curve
from cloud2curve import InputError, OptionError, vectorize, vectorize_all


def test_a_path_bytes_an_image_and_an_array_agree_with_the_command(here, lines, c2c):
    image = lines(here / "a.png", 2)
    sources = ["a.png", here / "a.png", (here / "a.png").read_bytes(), image, np.asarray(image)]
    assert {vectorize(source).to_svg() for source in sources} == {c2c("a.png", "-o", "-").stdout}
    assert len(vectorize(image).strokes) == 2


def test_real_size_and_forced_pens(here, lines):
    lines(here / "a.png", dpi=(300, 300))
    assert 'width="10.16mm" height="7.62mm" viewBox="0 0 120 90">' in vectorize("a.png").to_svg()
    svg = vectorize("a.png", width="12 cm", colour="Red", stroke_width=0.5).to_svg()
    assert 'width="120mm" height="90mm"' in svg and 'stroke="#ff0000" stroke-width="0.5"' in svg


def test_several_drawings_need_vectorize_all(here, lines):
    lines(here / "a.tif", save_all=True, append_images=[lines(count=3)])
    assert [len(drawing.strokes) for drawing in vectorize_all("a.tif")] == [1, 3]
    with pytest.raises(InputError, match="vectorize_all"):
        vectorize("a.tif")


@pytest.mark.parametrize(
    "settings",
    [
        {"tolerance": 0},
        {"tolerance": float("nan")},
        {"tolerance": "2"},
        {"sensitivity": -1},
        {"width": "120"},
        {"width": "1,5cm"},
        {"width": "0mm"},
        {"colour": "reddish"},
        {"mode": "both"},
        {"device": "tpu"},
        {"tolerence": 1},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(settings, lines):
    with pytest.raises(OptionError, match=next(iter(settings))):
        vectorize(lines(), **settings)


def test_every_public_name_exists():
    assert all(getattr(cloud2curve, name).__name__ == name for name in cloud2curve.__all__)
