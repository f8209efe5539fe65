"""A confusion matrix, beside the images that were misread."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from lae.study.plots.style import show_image, styled

_ROWS, _COLUMNS = 6, 8
_MOST_NUMBERED, _MOST_NAMED = 16, 62  # classes


def _short(name: str, most: int) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


@styled
def confusion_figure(
    images: np.ndarray | None,
    truth: np.ndarray,
    predicted: np.ndarray,
    classes: list[str],
    model: str = "",
) -> Figure:
    """Without images, as for a table, the matrix alone."""
    noun, n_panels = ("rows", 1) if images is None else ("images", 2)
    figure = Figure(figsize=(5 * n_panels, 5))
    left, *beside = figure.subfigures(1, n_panels, squeeze=False)[0]
    counts = confusion_matrix(truth, predicted, labels=classes)
    mistakes = np.where(np.eye(len(classes)), 0, counts)
    axes = left.add_subplot(xlabel="Predicted class", ylabel="True class")
    shown = axes.imshow(mistakes, cmap="Oranges", vmin=0, vmax=max(mistakes.max(), 1))
    if len(classes) <= _MOST_NAMED:
        names, size = [_short(name, 16) for name in classes], min(10, 250 / len(classes))
        axes.set_xticks(
            range(len(names)), names, fontsize=size, rotation=90 * (max(map(len, names)) > 2)
        )
        axes.set_yticks(range(len(names)), names, fontsize=size)
    if len(classes) <= _MOST_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if mistakes[row, column] > 0.6 * mistakes.max() else "black"
            axes.text(
                column, row, str(count or ""), ha="center", va="center", fontsize=8, color=colour
            )
    else:
        left.colorbar(shown, label="Mistakes", shrink=0.7)
    wrong = np.flatnonzero(truth != predicted)
    left.suptitle(
        f"{model}{': ' * bool(model)}{len(wrong)} of {len(truth)} {noun} misread", fontsize=11
    )
    if images is None:
        return figure
    right, first = beside[0], wrong[: _ROWS * _COLUMNS]
    if len(first):
        right.suptitle(
            f"{'The first' if len(first) < len(wrong) else 'All'} {len(first)}: true → predicted",
            fontsize=11,
        )
    for place, index in enumerate(first, start=1):
        tile = right.add_subplot(_ROWS, _COLUMNS, place)
        show_image(tile, images[index])
        tile.set_title(
            f"{_short(str(truth[index]), 4)} → {_short(str(predicted[index]), 4)}",
            fontsize=7,
            pad=2,
        )
    return figure
