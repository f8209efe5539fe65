"""Sort a page's marks into lines of writing."""

import numpy as np

from lae.paper.marks import Marks

_TALL = 0.45  # of the characters' height; lower marks only join a line
_SHORTEST = 9  # pixels
MOST_MARKS = 5000


def lines_of(marks: Marks) -> list[np.ndarray]:
    """The indices of each line's marks, from the top line down."""
    is_left = np.ones(len(marks.area), bool)
    lines = _tallest_lines(marks, is_left, _SHORTEST)
    for line in lines:
        is_left[line] = False
    # Under a large heading, the other lines are no taller than its dots.
    smaller = _tallest_lines(marks, is_left, 1.5 * _SHORTEST)
    lines += [line for line in smaller if np.sum(marks.height[line] >= 1.5 * _SHORTEST) > 1]
    x, y = (marks.left + marks.right) / 2, (marks.top + marks.bottom) / 2
    slope = _tilt(*(each[max(lines, key=len)] for each in (x, y, marks.height))) if lines else 0
    return sorted(lines, key=lambda line: np.median((y - slope * x)[line]))


def dashes_in(marks: Marks, line: np.ndarray) -> np.ndarray:
    """The x of each flat mark that stands on its own, about halfway up the nearest character."""
    height, x, y = marks.character_height(line), marks.left + marks.right, marks.top + marks.bottom
    tall, low = line[marks.height[line] >= _TALL * height], line[marks.height[line] < height / 4]
    flat = low[marks.width[low] > np.maximum(1.5 * marks.height[low], height / 5)]
    # Twice the distance from each one's middle to each character's box.
    gaps = np.abs(x[flat, None] - x[tall]) - marks.width[tall]
    nearest = tall[gaps.argmin(axis=1)]
    is_halfway = np.abs(y[flat] - y[nearest]) < 0.5 * marks.height[nearest]
    return x[flat[is_halfway & (gaps.min(axis=1) > marks.width[flat] / 2)]] / 2


def _tallest_lines(marks: Marks, is_left: np.ndarray, shortest: float) -> list[np.ndarray]:
    is_tall = marks.height >= max(_TALL * marks.character_height(is_left), shortest)
    if not len(tall := np.flatnonzero(is_left & is_tall)):
        return []
    x = (marks.left + marks.right) / 2
    # As if the page were level, so that a line can be followed across a gap.
    lift = x * _tilt(x[tall], (marks.top + marks.bottom)[tall] / 2, marks.height[tall])
    top, bottom = marks.top - lift, marks.bottom - lift
    lines: list[list[int]] = []
    ends = np.empty((len(tall), 2))  # the top and bottom of each line's latest marks
    for mark in tall[np.argsort(x[tall])].tolist():
        above, below = ends[: len(lines)].T
        shared = np.minimum(below, bottom[mark]) - np.maximum(above, top[mark])
        shared /= np.minimum(below - above, marks.height[mark])
        if not lines or shared[line := int(shared.argmax())] < 0.3:
            line = len(lines)
            lines.append([])
        lines[line].append(mark)
        ends[line] = top[lines[line][-3:]].mean(), bottom[lines[line][-3:]].mean()
    heights = np.array([marks.character_height(np.array(line)) for line in lines])
    owners = np.full(len(x), -1)
    for index, members in enumerate(lines):
        owners[members] = index
    for mark in np.flatnonzero(is_left & (owners < 0)):
        across = np.maximum(
            marks.left[tall] - marks.right[mark], marks.left[mark] - marks.right[tall]
        )
        down = np.maximum(top[tall] - bottom[mark], top[mark] - bottom[tall])
        distances = np.maximum(across / 2, down * 4) / heights[owners[tall]]
        if distances.min() < 1:
            owners[mark] = owners[tall[distances.argmin()]]
    return [np.flatnonzero(owners == index) for index in range(len(lines))]


def _tilt(x: np.ndarray, y: np.ndarray, heights: np.ndarray) -> float:
    """The median slope from each mark to its nearest neighbour at its side."""
    across, down = x - x[:, None], y - y[:, None]
    distances = np.where((across > heights / 3) & (np.abs(down) < across / 3), across, np.inf)
    if len(marks := np.flatnonzero(np.isfinite(distances.min(axis=1)))) < 4:
        return 0.0
    pairs = marks, (distances + 4 * np.abs(down)).argmin(axis=1)[marks]
    return float(np.median(down[pairs] / across[pairs]))
