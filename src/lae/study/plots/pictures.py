"""The figures made of images. Each function's arguments are its rule's named inputs."""

from math import ceil, sqrt

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lae.study.names import READINGS, title
from lae.study.plots.confusion import confusion_figure
from lae.study.plots.style import show_weights, styled


@styled
def weights(fits: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 0.68 * len(fits) + 0.1))
    grid = figure.subplots(len(fits), len(fits["weights"].iloc[0]), squeeze=False)
    for tiles, model, nodes in zip(grid, fits["model"], fits["weights"], strict=True):
        for tile, node in zip(tiles, nodes, strict=True):
            show_weights(tile, node)
        tiles[0].set_ylabel(title(model), rotation=0, ha="right", va="center")
    return figure


def confusion(fits: pd.DataFrame, test: tuple[np.ndarray, np.ndarray]) -> Figure:
    mean_errors = fits.groupby(["variant", "n_hidden"])["test_error"].transform("mean")
    best, (X, y) = fits.loc[mean_errors.idxmin()], test
    classes = np.union1d(y, best["predictions"]).astype(str).tolist()
    reading = f" {READINGS['paper']}" if best["preset"] == "paper" else ""
    name = f"{title(best['model'], best['varied'])}{reading}, K = {best['n_hidden']}"
    return confusion_figure(X, y.astype(str), best["predictions"].astype(str), classes, name)


@styled
def stl_filters(self_taught: pd.DataFrame) -> Figure:
    filters = self_taught["filters"].iloc[0]
    filters = filters.mean(axis=3) if filters.ndim == 4 else filters
    count, height, width = filters.shape
    columns = ceil(sqrt(2 * count))
    tiles = np.full((ceil(count / columns) * columns, height + 1, width + 1), np.nan)
    tops = np.abs(filters).max(axis=(1, 2), keepdims=True)
    tiles[:count, :height, :width] = filters / np.where(tops > 0, tops, 1)
    mosaic = np.block([list(row) for row in tiles.reshape(-1, columns, height + 1, width + 1)])
    figure = Figure(figsize=(9, 9 * mosaic.shape[0] / mosaic.shape[1]))
    axes = figure.add_subplot()
    axes.imshow(mosaic, cmap="gray", vmin=-1, vmax=1, interpolation="nearest")
    axes.set_axis_off()
    return figure
