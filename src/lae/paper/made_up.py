"""Rows of writing made from single characters, and cut into labelled candidates."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.morphology import skeletonize

from lae.paper import hands
from lae.paper.canvas import BOX
from lae.paper.ink import find_ink
from lae.paper.marks import EDGE, Marks
from lae.paper.pieces import Pieces
from lae.steps.maps import blur_matrix

MARK, NO_CHARACTER = -2, -1  # a dot or dash, which is passed over; and a part of one, or several
_TALL = 34  # pixels, of a character
_CELL = 64, 72
_DRAWN = 0.5  # the share of digits that are drawn from `hands`
_SAME, _OTHER = 0.8, 0.66  # a candidate's overlap with a character; between them it is not used
_WRONG_A_CHARACTER = 2
_DIGITS = set("0123456789")


class Writer:
    """`glyphs` holds each class's images, prepared like MNIST's."""

    def __init__(
        self, glyphs: list[np.ndarray], names: list[str], rng: np.random.Generator
    ) -> None:
        self.glyphs, self.names, self.rng = glyphs, names, rng
        self.zero = names.index("0") if set(names) == _DIGITS else None

    def examples(self, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Canvases, with their classes' indices, `MARK` or `NO_CHARACTER`."""
        canvases, labels = zip(*(self._candidates(*self.row()) for _ in range(n_rows)), strict=True)
        if self.zero is not None:  # alone, as the reader is given the glyphs themselves too
            classes = self.rng.integers(-3, len(self.names), size=3 * n_rows).clip(NO_CHARACTER)
            names = [*self.names, hands.OTHER]
            drawn = np.array([hands.drawn(names[label], self.rng) for label in classes])
            canvases, labels = (*canvases, drawn), (*labels, classes)
        return np.concatenate(canvases), np.concatenate(labels)

    def _candidates(
        self, picture: Image.Image, owners: np.ndarray, classes: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        ink = find_ink(picture, owners.size)
        pieces = Pieces(ink, Marks.of(ink > EDGE).character_height() or _TALL)
        labels = pieces.marks.labels
        owners = np.asarray(Image.fromarray(owners).resize(labels.shape[::-1], 0))
        shares = np.zeros((len(pieces.marks.area), len(classes) + 1))
        np.add.at(shares, (labels[labels > 0] - 1, owners[labels > 0]), 1)
        within = pieces.totals(shares)
        own, areas = within[:, 1:], within.sum(axis=1, keepdims=True)
        overlaps = own / (areas - within[:, :1] / 2 + shares[:, 1:].sum(axis=0) - own)
        found = np.where(overlaps.max(axis=1) < _OTHER, NO_CHARACTER, MARK - 1)
        found[own.sum(axis=1) < 0.1 * areas[:, 0]] = MARK
        taken = []
        for label, overlap in zip(classes, overlaps.T, strict=True):
            if len(close := np.flatnonzero(overlap > _SAME)):
                found[close] = label
                taken.append(
                    self.rng.choice(close, p=overlap[close] ** 9 / sum(overlap[close] ** 9))
                )
        # Most of the others are far too wide, and few of those are needed.
        odds = np.where(areas[:, 0] > 1.6 * shares[:, 1:].sum(axis=0).max(), 0.2, 1)
        order = np.argsort(self.rng.exponential(size=len(found)) / odds)
        taken += order[found[order] == MARK][:2].tolist()
        n_wrong = round(_WRONG_A_CHARACTER * len(classes))
        taken += order[found[order] == NO_CHARACTER][:n_wrong].tolist()
        return pieces.canvases(np.array(taken, int)), found[taken]

    def row(self) -> tuple[Image.Image, np.ndarray, list[int]]:
        """The picture, each pixel's character counted from 1, and those characters' classes."""
        rng = self.rng
        slant, pen = rng.normal(0.1, 0.2), rng.choice([0, 1, 1]) * rng.uniform(0.6, 1.5)
        width, gap = np.exp(rng.normal(0.05, 0.18)), rng.normal(4, 3.5)
        small, joined = np.exp(-abs(rng.normal(0, 0.35))), rng.random() < 0.3
        layers = np.zeros((8, _CELL[0], 9 * _CELL[1]), np.float32)
        classes, x = list[int](), _CELL[1]
        for index in range(1, rng.integers(4, 9)):
            label = int(rng.integers(len(self.names)))
            follows_zero = classes[-1:] == [self.zero]
            if self.zero is not None and rng.random() < (0.45 if follows_zero else 0.04):
                label = self.zero
            size, wide = np.exp(rng.normal(0, 0.1)), width * np.exp(rng.normal(0, 0.13))
            if label == self.zero:
                size, wide = size * max(small, 0.45), wide / max(small, 0.45) ** 0.6
            glyph, is_other = self._glyph(label)
            cell = self._bent(glyph, size, wide, slant + rng.normal(0, 0.08), pen)
            cell = np.roll(cell, round(rng.normal(_TALL * (1 - size) / 4, 1.5)), axis=0)
            x = self._place(layers[index], cell, layers[:index].max(axis=0), x, gap)
            if joined and classes and rng.random() < (0.8 if follows_zero else 0.2):
                self._join(layers[0], layers[index - 1], layers[index])
            classes.append(NO_CHARACTER if is_other else label)
            if rng.random() < 0.17:
                x = self._place(layers[0], self._mark(), layers[: index + 1].max(axis=0), x, 3)
        used = np.flatnonzero(layers.any(axis=(0, 1)))
        layers = layers[: len(classes) + 1, :, max(used.min(initial=x) - 8, 0) : x + 8]
        owners = ndimage.gaussian_filter(layers, (0, 1, 1)).argmax(axis=0).astype(np.uint8)
        return self._on_paper(layers.max(axis=0)), owners, classes

    def _glyph(self, label: int) -> tuple[np.ndarray, bool]:
        """And whether it is a letter or sign after all."""
        images = self.glyphs[label]
        glyph = images[self.rng.integers(len(images))]
        if self.zero is None:
            return glyph, False
        if self.rng.random() < _DRAWN:
            glyph = hands.drawn(self.names[label], self.rng)
        if self.rng.random() < 0.03:
            return hands.drawn(hands.OTHER, self.rng), True
        return glyph, False

    def _bent(
        self, glyph: np.ndarray, size: float, wide: float, slant: float, pen: float
    ) -> np.ndarray:
        """A `pen` redraws its strokes with that softness of edge."""
        y, x = np.indices(_CELL) - np.array(_CELL)[:, None, None] / 2
        step, turn = BOX / _TALL / size, self.rng.normal(0, 0.08)
        points = step * np.array([y + turn * x, (x + slant * y) / wide])
        smooth_y, smooth_x = (blur_matrix(side, 6, 0.6) for side in _CELL)
        points += smooth_y @ self.rng.normal(0, BOX / 14, (2, 6, 6)) @ smooth_x.T
        points += np.array(glyph.shape)[:, None, None] / 2
        cell = ndimage.map_coordinates(glyph / (glyph.max() or 1), points, np.float32, order=1)
        return _inked(centre_lines(cell, 1 / step), pen) if pen else cell

    def _place(
        self, layer: np.ndarray, cell: np.ndarray, earlier: np.ndarray, x: int, gap: float
    ) -> int:
        """Add the cell about a `gap` to the right of the earlier ink, which ends at x."""
        strokes, near = cell > EDGE, ndimage.maximum_filter1d(earlier[:, :x] > EDGE, 5, axis=0)
        if not len(columns := np.flatnonzero(strokes.any(axis=0))):
            return x
        rows = strokes.any(axis=1) & near.any(axis=1)
        reach = x - near[:, ::-1].argmax(axis=1) - strokes.argmax(axis=1)
        left = reach[rows].max(initial=x - columns[0] - 10) + round(self.rng.normal(gap, 2.5))
        left = int(np.clip(left, 0, layer.shape[1] - _CELL[1]))
        layer[:, left : left + _CELL[1]] = np.maximum(layer[:, left : left + _CELL[1]], cell)
        return max(x, left + int(columns[-1]) + 1)

    def _join(self, layer: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """The pen was not lifted between the tops of two characters."""
        ends = []
        for ink, side in (before, -1), (after, self.rng.uniform(-0.3, 0.5)):
            y, x = np.nonzero(ink > EDGE)
            if not len(y):
                return
            ends.append((int(x[end := np.argmin(y + 0.4 * side * x)]), int(y[end])))
        line = Image.new("1", layer.shape[::-1])
        ImageDraw.Draw(line).line(ends, 1)
        np.maximum(layer, _inked(np.asarray(line), 0.8), out=layer)

    def _mark(self) -> np.ndarray:
        """A dot, comma, dash or equals sign."""
        rng, mark = self.rng, Image.new("1", _CELL[::-1])
        kind, y = rng.choice(4, p=[0.45, 0.15, 0.28, 0.12]), _CELL[0] / 2 + rng.normal(0, 5)
        if kind < 2:
            y = _CELL[0] / 2 + _TALL * rng.choice([0.4, -0.4], p=[0.9, 0.1]) + rng.normal(0, 3)
            move = rng.normal(0, 1.5, 2) + kind * np.array([-3, rng.uniform(4, 9)])
        else:
            move = rng.uniform(6, 55 if kind == 2 else 18) * np.array([1, rng.normal(-0.08, 0.15)])
        for lower in (0, rng.uniform(5, 10))[: 1 + (kind == 3)]:
            ImageDraw.Draw(mark).line([(8, y + lower), (8 + move[0], y + lower + move[1])], 1)
        return _inked(np.asarray(mark), rng.uniform(0.8, 1.5))

    def _on_paper(self, ink: np.ndarray) -> Image.Image:
        """With uneven pressure, a printed pattern, perhaps a rule, and a scanner's blur."""
        rng, (y, x) = self.rng, np.indices(ink.shape)
        knots = rng.normal(1, rng.uniform(0, 0.35), (8, 2 + ink.shape[1] // 8)).astype(np.float32)
        pressure = np.asarray(Image.fromarray(knots).resize(ink.shape[::-1], 3)).clip(0.35, 1.3)
        angle, period = rng.normal(0, 0.7), rng.uniform(3, 7)
        waves = np.sin(2 * np.pi / period * (y * np.cos(angle) + x * np.sin(angle)))
        dark = np.maximum(ink * pressure, rng.uniform(-0.2, 0.45) * waves.clip(0))
        if rng.random() < 0.25:
            rule = y - _CELL[0] / 2 - _TALL * rng.uniform(0.35, 0.65) - rng.normal(0, 0.01) * x
            dark = np.maximum(dark, rng.uniform(0.3, 1) * np.exp(-(rule**2) / rng.uniform(0.5, 2)))
        dark = ndimage.gaussian_filter(dark, rng.uniform(0, 0.9))
        dark += rng.normal(0, rng.uniform(0, 0.12), ink.shape)
        return Image.fromarray((220 - 140 * dark).clip(0, 255).astype(np.uint8))


def centre_lines(ink: np.ndarray, zoom: float) -> np.ndarray:
    """Sharpened first, so that a loop which is nearly filled stays open."""
    return skeletonize(3 * ink - 2 * ndimage.gaussian_filter(ink, zoom) > 0.6)


def _inked(path: np.ndarray, softness: float) -> np.ndarray:
    """A line of one pixel as a stroke."""
    return (ndimage.gaussian_filter(path.astype(np.float32), softness) * 3.5 * softness).clip(0, 1)
