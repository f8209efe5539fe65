"""Find the printed lines among strokes: rules, grids, underlines and boxes."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lae.paper.marks import TOUCHING, Marks
from lae.paper.windows import highest, lowest

_RUN = 21  # pixels; a line tilted by 8° still has straight runs of this length
_SLENDER = 12  # a line is at least this many times as long as it is thick
_COLUMNS = np.array([[0, 1, 0]] * 3, bool)


class Line(NamedTuple):
    label: int
    length: int
    thickness: float
    slope: float
    pixels: tuple[np.ndarray, np.ndarray]  # but for those where a stroke crosses it


def printed_lines(strokes: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Their pixels. A straight line is printed if it closes a box, or outruns the characters."""
    (across, by_row), (down, by_column) = _lines(strokes, ink), _lines(strokes.T, ink.T)
    if not (across or down):
        return np.zeros_like(strokes)
    rows, columns = _framing(across, down, by_row, by_column.T)
    n_rows, n_columns = strokes.shape
    spanning = [line for line in down if line.length > max(0.85 * n_rows, 25 * line.thickness)]
    height = Marks.of(strokes & ~_drawn(strokes, across, columns + spanning)).character_height()
    if not height and len(across + down) == 1:
        return np.zeros_like(strokes)  # a lone 1 or dash
    rows += [a for a in across if a.length > min(2 * height, max(0.7 * n_columns, 1.2 * height))]
    columns += [line for line in spanning if line.length > 1.25 * height]
    columns += [line for line in down if line.length > 2.5 * height]
    return _drawn(strokes, rows, columns)


def _lines(strokes: np.ndarray, ink: np.ndarray) -> tuple[list[Line], np.ndarray]:
    """The nearly level ones, and a map of their labels."""
    thickened = np.pad(highest(strokes, (3, 1)), ((0, 0), (1, 1)))  # a run ends at the edge
    level = highest(lowest(thickened, (1, _RUN)), (1, _RUN))[:, 1:-1]
    if not level.any():
        return [], np.zeros(strokes.shape, np.int32)
    labels = ndimage.label(_unbridged(level), TOUCHING)[0]
    runs = ndimage.label(strokes, _COLUMNS)[0]
    run_lengths, found = np.bincount(runs[strokes]), []
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        y, x = np.nonzero((labels[box] == label) & strokes[box])
        y, x, length = y + box[0].start, x + box[1].start, box[1].stop - box[1].start
        if len(x) < _RUN / 2:
            continue
        depths = run_lengths[runs[y, x]]
        thickness = float(np.quantile(depths, 0.4, weights=1 / depths, method="inverted_cdf"))
        is_bare = depths <= 1.3 * thickness + 1
        y, x = y[is_bare], x[is_bare]
        if length < _SLENDER * thickness or len(np.unique(x)) < max(3, 0.4 * length):
            continue
        # Paper bends, so a long line may curve a little.
        curve = np.polynomial.Polynomial.fit(x, y, 2 if length > 10 * _RUN else 1)
        on_line = np.abs(y - curve(x)) <= thickness / 2 + 1 + 0.002 * length
        columns, counts = np.unique(x, return_counts=True)
        waver = np.median(np.abs(np.bincount(x, y)[columns] / counts - curve(columns)))
        if waver < 0.25 + 0.0015 * length:  # the tops of joined zeros waver more
            on_line &= ink[y, x] < 1.6 * np.quantile(ink[y, x], 0.7)  # or else a pen ran along it
            slope = (curve(x.max()) - curve(x.min())) / length
            found.append(Line(label, length, thickness, slope, (y[on_line], x[on_line])))
    labels[level] *= np.isin(labels[level], [line.label for line in found])
    return found, labels


def _unbridged(level: np.ndarray) -> np.ndarray:
    """A broad stroke may join two lines. Each goes straight through it, and no further."""
    runs = ndimage.label(level, _COLUMNS)[0][level]
    depths = np.bincount(runs)[1:]
    is_thin = np.zeros_like(level)
    is_thin[level] = (depths <= 2 * np.median(depths) + 2)[runs - 1]
    return level & highest(is_thin, (1, 3 * _RUN))


def _framing(
    across: list[Line], down: list[Line], by_row: np.ndarray, by_column: np.ndarray
) -> tuple[list[Line], list[Line]]:
    """The lines that each meet two such others, at right angles and in the same weight."""
    rows, columns = ({line.label: line for line in lines} for lines in (across, down))
    both = (by_row > 0) & (by_column > 0)
    corners = [
        (row, column)
        for row, column in set(zip(by_row[both].tolist(), by_column[both].tolist(), strict=True))
        if abs(rows[row].slope + columns[column].slope) < 0.07
        and columns[column].thickness <= 1.3 * rows[row].thickness + 1
    ]
    pairs = np.array(corners, int).reshape(-1, 2)
    while not (closed := np.all([np.bincount(end)[end] > 1 for end in pairs.T], axis=0)).all():
        pairs = pairs[closed]
    return [rows[k] for k in set(pairs[:, 0])], [columns[k] for k in set(pairs[:, 1])]


def _drawn(strokes: np.ndarray, rows: list[Line], columns: list[Line]) -> np.ndarray:
    """With the points where two lines meet."""
    across, down = np.zeros_like(strokes), np.zeros_like(strokes)
    for line in rows:
        across[line.pixels] = True
    for line in columns:
        down.T[line.pixels] = True
    if not (rows and columns):
        return across | down
    reach = 2 * int(max(line.thickness for line in rows + columns)) + 5
    meeting = highest(across, (3, reach)) & highest(down, (reach, 3))
    return across | down | (meeting & strokes)
