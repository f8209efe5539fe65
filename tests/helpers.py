import io
import struct

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

import lae


def idx_bytes(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def write_image_folder(root, X, y):
    for index, (image, label) in enumerate(zip(X, y, strict=True)):
        (root / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(root / str(label) / f"{index:05}.png")


def as_photo(image, rng):
    """Enlarged, inverted, shifted, and saved as JPEG."""
    side = int(rng.integers(80, 300))
    page = Image.new("L", tuple(rng.integers(side, 2 * side, 2).tolist()))
    corner = tuple(int(rng.integers(0, length - side + 1)) for length in page.size)
    page.paste(Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC), corner)
    Image.fromarray(255 - np.asarray(page)).save(file := io.BytesIO(), "JPEG", quality=75)
    return Image.open(file)


def colour_images(count, shape):
    """Smooth like photographs, with channels that differ."""
    noise = np.random.default_rng(0).normal(size=(count, *shape))
    smooth = gaussian_filter(noise, (0, 1.5, 1.5, 0.7))
    return (128 + 40 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def glyph(digit, angle=0.0, width=2):
    page = Image.new("L", (140, 140))
    ImageDraw.Draw(page).text(
        (70, 70), str(digit), 255, ImageFont.load_default(100), "mm", stroke_width=width
    )
    return page.rotate(angle, Image.Resampling.BICUBIC)


def like_mnist(picture):
    return lae.find_character(picture).pixels
