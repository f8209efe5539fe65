"""Whether ink is lighter than its ground."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import convex_hull_image

_COARSE = 48  # cells a side, on which a sheet is sought
_NOISE = 1.5  # grey levels


def ink_is_light(tones: np.ndarray, side: int) -> bool:
    """Being thin, ink skews the departures from the local mean. A shadow's edge does not."""
    windows = [window for window in (side // 2, side // 12) if window > 2]
    skew = sum(_skew(tones - ndimage.uniform_filter(tones, w, mode="nearest")) for w in windows)
    # In doubt, the border is paper, and paper is not dark.
    border = np.concatenate([tones[0], tones[-1], tones[:, 0], tones[:, -1]])
    inside = (tones.mean() - border.mean()) / (tones.std() + _NOISE)
    return skew + inside > np.median(tones) / 255 - 0.3 and not _is_a_sheet(tones, side)


def _is_a_sheet(tones: np.ndarray, side: int) -> bool:
    """Whether what stands out as light is convex, with dark writing of its own."""
    if side < 2 * _COARSE:
        return False
    height, width = (max(1, round(length * _COARSE / side)) for length in tones.shape)
    ground = ndimage.median_filter(_resized(tones, (height, width), Image.Resampling.BOX), 7)
    regions = ndimage.label(ground > (ground.min() + ground.max()) / 2)[0]
    sheet = regions == 1 + np.bincount(regions.ravel(), minlength=2)[1:].argmax()
    inner = ndimage.binary_erosion(sheet, iterations=2)
    if inner.mean() < 0.03 or sheet.sum() < 0.92 * convex_hull_image(sheet).sum():
        return False
    departures = tones - _resized(ground, tones.shape, Image.Resampling.BILINEAR)
    return _skew(departures[_resized(inner, tones.shape, Image.Resampling.NEAREST)]) < -1.5


def _resized(values: np.ndarray, shape: tuple[int, ...], way: Image.Resampling) -> np.ndarray:
    return np.asarray(Image.fromarray(values).resize((shape[1], shape[0]), way))


def _skew(departures: np.ndarray) -> float:
    squares = np.square(departures)
    return float(np.mean(squares * departures) / (squares.mean() + _NOISE**2) ** 1.5)
