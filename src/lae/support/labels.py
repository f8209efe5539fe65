"""scikit-learn's conventions for weights and scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_array

from lae.support.arrays import on_host


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """A copy of the weights, or None if they are all 1."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        on_host(sample_weight),
        ensure_2d=False,
        dtype=np.float64,
        copy=True,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    return None if (weights == 1).all() else weights


def row_weights(
    classes: np.ndarray, indices: np.ndarray, class_weight: Any, sample_weight: Any
) -> np.ndarray | None:
    """Sample weights times class weights, for rows whose classes are `classes[indices]`."""
    weights = checked_weights(sample_weight, len(indices))
    if class_weight is None:
        return weights
    by_class = class_weights(classes, np.bincount(indices, weights), class_weight)
    return checked_weights(by_class[indices] * (1 if weights is None else weights), len(indices))


def class_weights(classes: np.ndarray, totals: np.ndarray, class_weight: Any) -> np.ndarray:
    """`totals` are those of each class's sample weights."""
    if class_weight == "balanced":
        return totals.sum() / max(np.count_nonzero(totals), 1) / np.where(totals > 0, totals, 1)
    if not isinstance(class_weight, dict):
        raise ValueError(f'class_weight must be a dict, "balanced" or None; got {class_weight!r}')
    # scikit-learn's own lookup misses text that spells a number, such as "07".
    given = {str(label): weight for label, weight in class_weight.items()} | class_weight
    missing = [label for label in classes.tolist() if label not in given]
    if missing and len(classes) - len(missing) != len(class_weight):
        raise ValueError(f"the classes {missing} are not in class_weight, which names others")
    return np.array([given.get(label, 1) for label in classes.tolist()], np.float64)


def drawn_places(sizes: Sequence[int], most: int, rng: np.random.Generator) -> list[np.ndarray]:
    """About `most` places within classes of these sizes, in proportion, with no class left out."""
    if not (n_rows := sum(sizes)):
        raise ValueError("every sample weight is zero")
    return [
        rng.choice(size, -(-size * most // n_rows), replace=False)
        if size and n_rows > most
        else np.arange(size)
        for size in sizes
    ]


def places_in_class(classes: np.ndarray) -> np.ndarray:
    """How many rows of its class come before each row."""
    order, places = np.argsort(classes, kind="stable"), np.empty(len(classes), int)
    places[order] = np.arange(len(classes)) - np.searchsorted(classes[order], classes[order])
    return places


def are_quantities(y: np.ndarray) -> bool:
    """Numbers in several columns, with fractions, or with too many values to be classes."""
    if y.dtype.kind not in "biuf":
        return False
    return y.ndim > 1 or bool((y % 1).any()) or len(np.unique(y)) > max(20, len(y) / 4)


def decision_values(scores: np.ndarray) -> np.ndarray:
    """For two classes, one column: the second's lead."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
