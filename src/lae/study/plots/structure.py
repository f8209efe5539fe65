"""Figure 1: the structure of RF-C2ELM, drawn from a fitted model."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from lae.layers.fields import columns_inside
from lae.study.plots.style import show_image, show_weights, styled
from lae.support.images import pixel_positions, with_channels

_WIDTH, _HEIGHT = 11.0, 5.2  # inches, which are also the drawing's units
_TILE = 0.52
_FIELD_COLOURS = "#0072B2", "#D55E00"
_HEADINGS = {
    0.75: "Training\nimages",
    2.35: "Split by\nclass",
    3.9: "Cut to random\nrectangles",
    5.4: "One ELM auto-\nencoder each",
    7.3: "Their output weights\nβᵀ: columns of W",
    9.9: "One readout\non all images",
}


class _Drawing:
    def __init__(self) -> None:
        self.figure = Figure(figsize=(_WIDTH, _HEIGHT))
        self.figure.set_layout_engine("none")
        self.page = self.figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(0, _HEIGHT))
        self.page.set_axis_off()

    def tile(self, x: float, y: float, side: float = _TILE) -> Axes:
        return self.page.inset_axes(
            (x - side / 2, y - side / 2, side, side), transform=self.page.transData
        )

    def text(self, x: float, y: float, text: str, edge: str | None = None, **style: Any) -> None:
        box = edge and {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": edge}
        self.page.text(x, y, text, ha="center", va="center", bbox=box, **style)

    def arrow(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.page.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": "#777777"})


@styled
def fig1(model: Any, train: tuple[np.ndarray, np.ndarray]) -> Figure:
    (X, y), drawing, middle = train, _Drawing(), 2.25
    for x, heading in _HEADINGS.items():
        drawing.text(x, 4.8, heading, weight="bold")
    for place, image in enumerate(X[:: max(1, len(X) // 10)][:10]):
        show_image(
            drawing.tile(0.48 + 0.54 * (place % 2), middle + 0.54 * (2 - place // 2), 0.5), image
        )
    shown = np.unique(np.linspace(0, len(model.classes_) - 1, 3).astype(int))
    for index, height in zip(shown, np.linspace(3.7, 0.8, len(shown)), strict=True):
        drawing.arrow((1.35, middle + (height - middle) / 2), (1.95, height))
        _draw_class(drawing, model, index, X[y == model.classes_[index]][0], height)
        drawing.arrow((8.25, height), (9.0, middle + 0.95 + (height - middle) / 6))
    inputs, nodes = model.W_.shape
    steps = (
        f"W = [β₁ᵀ β₂ᵀ …]\n{inputs} × {nodes}",
        "H = g(XW + b)",
        "β = (I/C + HᵀH)⁻¹HᵀT",
        f"{len(model.classes_)} class scores",
    )
    for step, text in enumerate(steps):
        drawing.text(9.9, height := middle + 0.95 - 0.85 * step, text, edge="#333333", fontsize=9)
        if step:
            drawing.arrow((9.9, height + (0.57 if step == 1 else 0.66)), (9.9, height + 0.17))
    return drawing.figure


def _draw_class(
    drawing: _Drawing, model: Any, index: int, image: np.ndarray, height: float
) -> None:
    layer, shape = model.layers_[0], image.shape
    nodes = np.flatnonzero(layer.node_classes_ == index)
    rectangles, first, counts = np.unique(
        layer.rectangles_[nodes], axis=0, return_index=True, return_counts=True
    )
    whole = drawing.tile(2.35, height, 0.74)
    show_image(whole, image)
    drawing.text(2.35, height - 0.52, f"class {str(model.classes_[index])[:14]}", fontsize=9)
    masks = columns_inside(rectangles, pixel_positions(with_channels(shape)))
    ink = (image.ravel() - float(image.min())) @ masks
    fields = np.lexsort((-ink, counts < 3))[:2]  # those with most to show
    for field, colour, y in zip(fields, _FIELD_COLOURS, (height + 0.3, height - 0.3), strict=False):
        inside = masks[:, field].reshape(shape)
        cut = drawing.tile(3.9, y)
        show_image(cut, np.where(inside, image, image.min()))
        top, left, bottom, right = rectangles[field] * np.tile(shape[:2], 2) - 0.5
        for axes in whole, cut:
            axes.add_patch(
                Rectangle((left, top), right - left, bottom - top, fill=False, color=colour)
            )
        drawing.text(5.4, y, f"{counts[field]} nodes", edge=colour, fontsize=9)
        for place, node in enumerate(nodes[first[field] :][: min(3, counts[field])]):
            show_weights(drawing.tile(6.74 + 0.56 * place, y), layer.W_[:, node].reshape(shape))
        drawing.arrow((2.78, height), (3.58, y))
        drawing.arrow((4.22, y), (5.0, y))
        drawing.arrow((5.8, y), (6.42, y))
    drawing.text(
        3.9,
        height - 0.68,
        f"{len(fields)} of {len(rectangles)} rectangles",
        fontsize=7,
        color="#555555",
    )
