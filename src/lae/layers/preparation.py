"""Choose how pictures are prepared, so that nothing which tells the classes apart is erased."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lae.ridge.gram import RowStream
from lae.ridge.rows import Rows
from lae.ridge.systems import system_of
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host
from lae.support.checks import check_count
from lae.support.images import Shape
from lae.support.looks import some_rows
from lae.support.parallel import borrowed_threads, parallel_map

_USUAL_SIDE = 28
_KEPT_SIDE = 32  # up to this side, shrinking would only blur
_LARGER_SIDES = (56, 128)  # of a square of the same area
# The gain that a change needs: so many standard errors, and such a share of the loss. A larger
# canvas costs time, and a model that does not stretch must be given its training set's scale.
# Moving images helps the small trial model more than the real one, so it must earn its place.
_NEEDED = {"deskew": (1.0, 0.0), "stretch": (2.0, 0.05), "canvas": (1.5, 0.03)}
_WORTH_MOVING = 0.06
_ENOUGH_ROWS = 1500  # from here on, doubt no longer speaks for moving
_PROBE_RIDGE = 0.003


class Preparation(NamedTuple):
    """Settings of `ConvAutoencoderLayer`."""

    stretch: bool
    deskew: bool | str
    canvas: tuple[int, int]

    def __str__(self) -> str:
        moved = {True: "centred and deskewed", "centre": "centred", False: "not moved"}[self.deskew]
        contrast = "contrast stretched" if self.stretch else "brightness kept"
        return f"{moved}, {contrast}, on a canvas of {self.canvas[0]} x {self.canvas[1]}"


def is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"


def options(layer: Any, shape: Shape) -> dict[str, list[Any]]:
    """What each of a layer's settings may become, with the usual value first."""
    sides = np.array(shape[:2])
    is_kept = sides.min() >= _USUAL_SIDE and sides.max() <= _KEPT_SIDE
    shrunk = (sides * min(1, side / np.sqrt(sides.prod())) for side in _LARGER_SIDES)
    canvases = [sides if is_kept else np.zeros(2), *shrunk]
    sizes = (tuple(np.rint(each).clip(_USUAL_SIDE).astype(int).tolist()) for each in canvases)
    free: dict[str, list[Any]] = {"stretch": [True, False], "deskew": [True, False, "centre"]}
    for name, values in free.items():
        if (setting := getattr(layer, name)) not in [*values, "auto"]:
            raise ValueError(f"{name} must be one of {[*values, 'auto']}; got {setting!r}")
        free[name] = values if is_auto(setting) else [setting]
    if is_auto(layer.canvas):
        return {**free, "canvas": list(dict.fromkeys(sizes))}
    if np.shape(layer.canvas) != (2,):
        raise ValueError(f'canvas must be (height, width) or "auto"; got {layer.canvas!r}')
    for side in layer.canvas:
        check_count("a side of the canvas", side)
    return {**free, "canvas": [tuple(layer.canvas)]}


def usual(choices: dict[str, list[Any]]) -> Preparation:
    return Preparation(*(values[0] for values in choices.values()))


def best(
    choices: dict[str, list[Any]], features: Callable[[Preparation], Scaled], T: np.ndarray
) -> Preparation:
    """From the usual one, make the change that clearly helps most, until none does."""
    here, known = usual(choices), dict[Preparation, np.ndarray]()
    while changes := {
        here._replace(**{name: value}): name
        for name, values in choices.items()
        for value in values[1:]
    }:
        untried = [each for each in (here, *changes) if each not in known]
        losses = parallel_map(lambda each: left_out_losses(features(each), T), untried)
        known.update(zip(untried, losses, strict=True))
        # Among very many classes, even a good model explains little.
        loss = known[here].mean()
        scale, leads = min(loss, abs(T.var(axis=0).sum() - loss)), {}
        for there, name in changes.items():
            n_errors, share = _NEEDED[name]
            if here.deskew and not there.deskew:
                n_errors, share = n_errors * (len(T) < _ENOUGH_ROWS), -_WORTH_MOVING
            gains = known[here] - known[there]
            if (lead := gains.mean() - share * scale) > n_errors * gains.std() / np.sqrt(len(T)):
                leads[there] = lead
        if not leads:
            break
        here = max(leads, key=leads.__getitem__)
        choices = {name: values for name, values in choices.items() if name != changes[here]}
    return here


def left_out_losses(H: Scaled, T: np.ndarray) -> np.ndarray:
    """Each row's squared error under a linear readout that was fitted without it."""
    stream = RowStream()
    stream.add(rows := Rows(H, T))
    with borrowed_threads():
        system = system_of(stream.contents(), True)
        solution = system.solve(max(_PROBE_RIDGE, 0.03 * H.width / len(H)) * system.mean_diagonal)
        return np.square(T - system.left_out(solution, rows, np.ones(len(T)))).sum(axis=1)


def usual_range(X: Scaled) -> tuple[tuple[float, float], float]:
    """Of the images' values, but for a few with wild pixels. Then the dimmest image's highest."""
    ends = replace(X, codes=np.column_stack([X.codes.min(axis=1), X.codes.max(axis=1)]))
    lows, highs = on_host(ends.values()).T
    low, high = float(np.quantile(lows, 0.005)), float(np.quantile(highs, 0.995))
    return (low, high if high > low else low + 1), float(
        highs.min(where=highs > lows, initial=high)
    )


def check_scale(X: np.ndarray, bounds: tuple[float, float], dimmest: float) -> None:
    """Refuse values of 0 to 1 where 0 to 255 were learned, and the like."""
    (low, high), some = bounds, some_rows(X, 64)
    least, most = some.min(), some.max()
    fullest = 255 if X.dtype == np.uint8 else int(X.dtype.kind == "f")  # on their likely scale
    too_dim = least < most <= fullest < min(dimmest, (high - low) / 10)
    if too_dim or np.median(some.max(axis=1)) > high + 10 * (high - low):
        raise ValueError(
            f"this model tells classes apart by brightness, and learned from values of {low:g} to "
            f"{high:g}: these run from {least:g} to {most:g}, so scale them in the same way"
        )
