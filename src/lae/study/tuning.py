"""Choose each model's defaults on held-out training rows, with one budget for all models."""

from collections.abc import Callable
from itertools import cycle, product
from typing import Any

import numpy as np
from sklearn.metrics import log_loss

import lae
from lae.catalog import MODELS
from lae.study.names import MULTILAYER

Ladder = tuple[list[Any], int]

# Each setting moves along a ladder of values, from the one at the index given.
_GAIN = [0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0], 3
_BIAS = [0.0, 0.5, 1.0, 2.0, 3.0, 5.0], 3
_AREA = [(0.02, 0.1), (0.03, 0.2), (0.05, 0.3), (0.1, 0.4), (0.2, 0.6)], 2
_RIDGES = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0]
_AE_GAIN = [0.1, 0.3, 1.0, 3.0, 10.0], 2
LADDERS: dict[str, dict[str, Ladder]] = {
    "RandomLayer": {"gain": _GAIN, "bias": _BIAS},
    "PatchLayer": {"gain": _GAIN, "bias": _BIAS, "field_area": _AREA},
    "AutoencoderLayer": {
        "ae_ridge": (_RIDGES, 6),
        "gain": _GAIN,
        "bias": _BIAS,
        "ae_gain": _AE_GAIN,
    },
    "LocalAutoencoderLayer": {
        "ae_ridge": (_RIDGES, 4),
        "gain": _GAIN,
        "bias": _BIAS,
        "field_area": _AREA,
        "nodes_per_field": ([2, 3, 5, 10], 2),
    },
    "ConvAutoencoderLayer": {
        "ae_ridge": ([0.1, 1.0, 10.0], 1),
        "threshold": ([(0.0, 0.0), (0.0, 0.5), (0.0, 1.0)], 1),
        "pool_width": ([0.45, 0.55, 0.65], 1),
    },
}
# In a stack of auto-encoders, the search starts from a nearly linear layer under small fields.
_STACKED_STARTS = [{"gain": 0, "bias": 1, "ae_ridge": 3}, {"bias": 4, "field_area": 0}]
_SCALINGS = ["none", "centre", "image"], 1  # of the upper layer
NOISES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]

Point = tuple[int, ...]


def search(
    start: Point, lengths: list[int], loss: Callable[[Point], float], budget: int
) -> dict[Point, float]:
    """Coordinate descent on a grid, for `budget` points or the whole grid if it is smaller."""
    losses = {start: loss(start)}

    def best() -> Point:
        return min(losses, key=losses.__getitem__)

    def improves(point: Point) -> bool:
        inside = all(0 <= index < length for index, length in zip(point, lengths, strict=True))
        if not inside or point in losses or len(losses) == budget:
            return False
        losses[point] = loss(point)
        return best() == point

    def moved(axis: int, step: int) -> Point:
        return tuple(index + step * (i == axis) for i, index in enumerate(best()))

    idle = 0
    for axis in cycle(range(len(start))):
        if len(losses) == min(budget, np.prod(lengths)):
            break
        tried = len(losses)
        for step in -1, 1:
            while improves(moved(axis, step)):
                pass
        idle = 0 if len(losses) > tried else idle + 1
        if idle >= len(start):  # a local minimum: spend what is left on the points nearest to it
            centre = best()
            untried = (point for point in product(*map(range, lengths)) if point not in losses)
            improves(
                min(
                    untried, key=lambda p: sum((a - b) ** 2 for a, b in zip(p, centre, strict=True))
                )
            )
    return losses


def _axes(name: str) -> list[tuple[int, str, Ladder]]:
    """Each setting that the model leaves free, with its layer's depth and its ladder."""
    axes = []
    for depth, (kind, defining) in enumerate(MODELS[name].layers):
        ladders = LADDERS[kind]
        if name in MULTILAYER:
            starts = _STACKED_STARTS[depth]
            ladders = {key: (values, starts.get(key, i)) for key, (values, i) in ladders.items()}
            ladders |= {"scaling": _SCALINGS} if depth else {}
        axes += [(depth, key, ladder) for key, ladder in ladders.items() if key not in defining]
    return sorted(axes, key=lambda axis: axis[1] not in ("ae_ridge", "gain", "scaling"))


def tune(
    name: str, X: np.ndarray, y: np.ndarray, *, nodes: int, rows: int, held_out: int, trials: int
) -> dict[str, Any]:
    """The settings for tuned.json, with every trial. X and y are training rows only."""
    order = np.random.default_rng(0).permutation(len(X))
    held, rest = np.split(order, [min(held_out, len(X) // 4)])
    axes = _axes(name)

    def settings(point: Point) -> list[dict[str, Any]]:
        layers: list[dict[str, Any]] = [{} for _ in MODELS[name].layers]
        for (depth, setting, (values, _)), index in zip(axes, point, strict=True):
            layers[depth][setting] = values[index]
        return layers

    def fitted(point: Point, n_rows: int, n_hidden: int) -> lae.ImageClassifier:
        model = lae.make_model(
            name, n_hidden=n_hidden, layer_params=settings(point), ridge="evidence", random_state=0
        )
        return model.fit(X[rest[:n_rows]], y[rest[:n_rows]])

    def loss(point: Point) -> float:
        """Log loss ranks settings as the error rate does, with much less noise."""
        model = fitted(point, rows, nodes)
        return log_loss(y[held], model.predict_proba(X[held]), labels=model.classes_)

    losses = search(
        tuple(start for *_, (_, start) in axes), [len(v) for *_, (v, _) in axes], loss, trials
    )
    best = min(losses, key=losses.__getitem__)
    sizes = [nodes // 10, nodes, 3 * nodes, rows]
    errors = np.array([_errors_by_noise(fitted(best, n, nodes), X[held], y[held]) for n in sizes])
    # The factor that is least far from the best one at whichever size suits it least.
    excess = ((errors + 1e-9) / (errors.min(axis=1, keepdims=True) + 1e-9)).max(axis=0)
    return {
        "chosen": {"noise": NOISES[int(excess.argmin())], "layers": settings(best)},
        "trials": [
            {"layers": settings(point), "log_loss": value} for point, value in losses.items()
        ],
    }


def _errors_by_noise(model: lae.ImageClassifier, X: np.ndarray, y: np.ndarray) -> list[float]:
    H, readout = model._hidden(X.reshape(len(X), -1)), model._training.readout
    assert readout is not None
    outputs = (readout.solve("auto", None, noise, fit_intercept=True) for noise in NOISES)
    predictions = (each.scores(H).argmax(axis=1) for each in outputs)
    return [float(np.mean(model.classes_[predicted] != y)) for predicted in predictions]
