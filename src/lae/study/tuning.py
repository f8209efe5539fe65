"""Choose each model's defaults on held-out training rows, with one budget for all models."""

from collections.abc import Callable
from itertools import cycle, product
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.metrics import log_loss

import lae
from lae.catalog import MODELS
from lae.layers.examples import MAX_LEARNING_ROWS
from lae.ridge.readout import Rule, solve
from lae.ridge.sums import Sums
from lae.steps.scaled import Scaled
from lae.study.records import Part

Ladder = tuple[list[Any], int]
Axis = tuple[int, str, Ladder]  # a layer's depth, one of its settings, and its values

# Each setting moves along a ladder of values, from the one at the index given.
_GAIN = [0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0], 3
_BIAS = [0.0, 0.5, 1.0, 2.0, 3.0, 5.0], 3
FIELD_AREAS = [(0.02, 0.1), (0.03, 0.2), (0.05, 0.3), (0.1, 0.4), (0.2, 0.6)]
RECTANGLE_COUNTS = [2, 5, 10, 25, 50, 100]
_AREA = FIELD_AREAS, 2
_RIDGES = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0]
_AE_GAIN = [0.1, 0.3, 1.0, 3.0, 10.0], 2
_ANY_DENSE: dict[str, Ladder] = {"gain": _GAIN, "bias": _BIAS}
LADDERS: dict[str, dict[str, Ladder]] = {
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

# The paper's preset: its absolute ridges, and the rectangles that its text leaves open.
ABSOLUTE_RIDGES = [1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0, 10.0, 100.0]
_ABSOLUTE = [float(f"{factor}e{power}") for power in range(-2, 8) for factor in (1, 3)]
PAPER_VALUES: dict[str, list[Any]] = {
    "ae_ridge": _ABSOLUTE,
    "gain": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0],  # RF-ELM has no ridge to set W's size
    "field_area": FIELD_AREAS,
    "n_fields": RECTANGLE_COUNTS,
}
# Each layer's free settings. Their first values come from trial runs on held-out rows.
PAPER_STARTS: dict[str, list[dict[str, Any]]] = {
    "elm": [{}],
    "elm-ae": [{"ae_ridge": 3e5}],
    "c2elm": [{"ae_ridge": 3e5}],
    "rf-c2elm": [{"ae_ridge": 3e4, "field_area": (0.03, 0.2), "n_fields": 10}],
    "ml-elm": [{"ae_ridge": 1e4}, {"ae_ridge": 1e4}],
    "ml-c2elm": [{"ae_ridge": 100}, {"ae_ridge": 3e3}],
    "ml-rf-c2elm": [
        {"ae_ridge": 3e3, "field_area": (0.02, 0.1), "n_fields": 5},
        {"ae_ridge": 300, "field_area": (0.03, 0.2), "n_fields": 10},
    ],
    "rf-elm": [{"gain": 0.03, "field_area": (0.05, 0.3)}],
}

Point = tuple[int, ...]
Settings = list[dict[str, Any]]  # of each layer


def search(
    start: Point,
    lengths: list[int],
    loss: Callable[[Point], float],
    budget: int,
    stop_at_minimum: bool = False,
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
        if idle >= len(start) and stop_at_minimum:
            break
        if idle >= len(start):  # a local minimum: spend what is left on the points nearest to it
            centre = best()
            untried = (point for point in product(*map(range, lengths)) if point not in losses)
            improves(
                min(
                    untried, key=lambda p: sum((a - b) ** 2 for a, b in zip(p, centre, strict=True))
                )
            )
    return losses


def _axes(name: str) -> list[Axis]:
    """Each setting that the model leaves free, with its layer's depth and its ladder."""
    axes = []
    for depth, (kind, defining) in enumerate(MODELS[name].layers):
        ladders = LADDERS.get(kind, _ANY_DENSE)
        if MODELS[name].n_dense == len(MODELS[name].layers) == len(_STACKED_STARTS):
            starts = _STACKED_STARTS[depth]
            ladders = {key: (values, starts.get(key, i)) for key, (values, i) in ladders.items()}
            ladders |= {"scaling": _SCALINGS} if depth else {}
        axes += [(depth, key, ladder) for key, ladder in ladders.items() if key not in defining]
    return sorted(axes, key=lambda axis: axis[1] not in ("ae_ridge", "gain", "scaling"))


def held_out_and_rest(n_rows: int, held_out: int) -> list[np.ndarray]:
    return np.split(np.random.default_rng(0).permutation(n_rows), [min(held_out, n_rows // 4)])


def _search_layers(
    name: str, axes: list[Axis], loss: Callable[[Settings], float], trials: int, stop: bool = False
) -> list[dict[str, Any]]:
    """Every trial, in the order in which it was made."""

    def settings(point: Point) -> Settings:
        layers: Settings = [{} for _ in MODELS[name].layers]
        for (depth, setting, (values, _)), index in zip(axes, point, strict=True):
            layers[depth][setting] = values[index]
        return layers

    start, lengths = tuple(i for *_, (_, i) in axes), [len(v) for *_, (v, _) in axes]
    losses = search(start, lengths, lambda point: loss(settings(point)), trials, stop)
    return [{"layers": settings(point), "log_loss": value} for point, value in losses.items()]


def tune(
    name: str, X: np.ndarray, y: np.ndarray, *, nodes: int, rows: int, held_out: int, trials: int
) -> dict[str, Any]:
    """The settings for tuned.json, with every trial. X and y are training rows only."""
    held, rest = held_out_and_rest(len(X), held_out)

    def fitted(layers: Settings, n_rows: int) -> lae.ImageClassifier:
        model = lae.make_model(
            name, n_hidden=nodes, layer_params=layers, ridge="evidence", random_state=0
        )
        return model.fit(X[rest[:n_rows]], y[rest[:n_rows]])

    def loss(layers: Settings) -> float:
        """Log loss ranks settings as the error rate does, with much less noise."""
        model = fitted(layers, rows)
        return log_loss(y[held], model.predict_proba(X[held]), labels=model.classes_)

    tried = _search_layers(name, _axes(name), loss, trials)
    best = min(tried, key=itemgetter("log_loss"))["layers"]
    sizes = [nodes // 10, nodes, 3 * nodes, rows]
    errors = np.array([_errors_by_noise(fitted(best, n), X[held], y[held]) for n in sizes])
    # The factor that is least far from the best one at whichever size suits it least.
    excess = ((errors + 1e-9) / (errors.min(axis=1, keepdims=True) + 1e-9)).max(axis=0)
    return {"chosen": {"noise": NOISES[int(excess.argmin())], "layers": best}, "trials": tried}


def _hidden_and_sums(model: lae.ImageClassifier, X: np.ndarray) -> tuple[Scaled, Sums]:
    """What it takes to try several ridges on one fit."""
    assert model._training.sums is not None
    return model._hidden(X.reshape(len(X), -1)), model._training.sums


def _errors_by_noise(model: lae.ImageClassifier, X: np.ndarray, y: np.ndarray) -> list[float]:
    H, sums = _hidden_and_sums(model, X)
    readouts = (solve(sums, Rule("auto", None, True, noise, classify=True)) for noise in NOISES)
    predictions = (each.scores(H).argmax(axis=1) for each in readouts)
    return [float(np.mean(model.classes_[predicted] != y)) for predicted in predictions]


def tune_paper(
    name: str, X: np.ndarray, y: np.ndarray, *, nodes: list[int], held_out: int, trials: int
) -> dict[str, Any]:
    """The same for paper.json, at each K and on all rows: absolute ridges depend on both."""
    held, rest = held_out_and_rest(len(X), held_out)
    rest = rest[:MAX_LEARNING_ROWS]
    start, by_nodes, every_trial = PAPER_STARTS[name], {}, []
    for n_hidden in sorted(nodes):
        tried = _paper_trials(name, n_hidden, start, (X[rest], y[rest]), (X[held], y[held]), trials)
        best = min(tried, key=itemgetter("log_loss"))
        start, by_nodes[n_hidden] = best["layers"], {"R3": best["R3"], "layers": best["layers"]}
        every_trial += [{"n_hidden": n_hidden, **trial} for trial in tried]
    return {"chosen": {"rows": len(rest), "by_nodes": by_nodes}, "trials": every_trial}


def _paper_trials(
    name: str, n_hidden: int, start: Settings, train: Part, held: Part, trials: int
) -> list[dict[str, Any]]:
    """Each trial gets the best of the readout's ridges."""
    readout_ridges = []

    def loss(layers: Settings) -> float:
        model = lae.make_model(
            name, preset="paper", n_hidden=n_hidden, layer_params=layers, random_state=0
        ).fit(*train)
        H, sums = _hidden_and_sums(model, held[0])
        losses = {}
        for ridge in ABSOLUTE_RIDGES:
            readout = solve(sums, Rule("auto", 1 / ridge, False, 0, classify=True))
            probabilities = softmax(readout.scores(H) / readout.temperature, axis=1)
            losses[ridge] = log_loss(held[1], probabilities, labels=model.classes_)
        # Small ridges all but tie, and the largest of those is the safest on other rows.
        least = min(losses.values())
        readout_ridges.append(max(r for r, value in losses.items() if value <= 1.002 * least))
        return losses[readout_ridges[-1]]

    axes = [
        (depth, setting, (PAPER_VALUES[setting], PAPER_VALUES[setting].index(value)))
        for depth, settings in enumerate(start)
        for setting, value in settings.items()
    ]
    axes.sort(key=lambda axis: axis[1] != "ae_ridge")
    tried = _search_layers(name, axes, loss, trials, stop=True)
    return [{**trial, "R3": ridge} for trial, ridge in zip(tried, readout_ridges, strict=True)]
