"""Rows of a ridge regression, and the changes of form that let two sets of them be combined."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from lae.steps.scaled import Scaled
from lae.storage.encoding import stored
from lae.support.keys import grouped, row_keys


class Classes(NamedTuple):
    """Where each of the classes so far stands among more."""

    places: np.ndarray
    n_all: int

    def spread(self, values: np.ndarray, fill: int = 0) -> np.ndarray:
        """Along the last axis."""
        wider = np.full((*values.shape[:-1], self.n_all), fill, values.dtype)
        wider[..., self.places] = values
        return wider


@stored
@dataclass(frozen=True)
class Rows:
    """Hidden activations H with their targets T and optional weights.

    T in int8 (one-hot labels) joins the integer product of 7-bit codes.
    """

    H: Scaled
    T: np.ndarray
    weights: np.ndarray | None = None
    repeats: np.ndarray | None = None  # how many equal rows each weight is the total of

    def __len__(self) -> int:
        return len(self.H)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        others = (None if each is None else each[index] for each in (self.weights, self.repeats))
        return type(self)(self.H[index], self.T[index], *others)

    @property
    def lae_device(self) -> str:
        return self.H.lae_device

    def on(self, device: Any) -> Self:
        """Only H is large enough to move."""
        return replace(self, H=self.H.on(device))

    @property
    def in_integers(self) -> bool:
        """Whether HᵀH is an integer product."""
        return self.H.in_seven_bits and self.weights is None

    @property
    def classes(self) -> np.ndarray:
        """All 0 in a regression."""
        return self.T.argmax(axis=1) if self.T.dtype == np.int8 else np.zeros(len(self), int)

    def weights_or_ones(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights

    def repeats_or_ones(self) -> np.ndarray:
        return np.ones(len(self)) if self.repeats is None else self.repeats

    def keys(self) -> np.ndarray:
        """Equal for equal H and T, and otherwise as good as random numbers."""
        return row_keys(np.column_stack([row_keys(self.H.codes), row_keys(self.T)]))

    def distinct(self) -> Self:
        """Each row once, in the order of the keys of H."""
        first, groups = grouped(row_keys(self.H.codes), row_keys(self.T))
        return replace(
            self[first],
            weights=np.bincount(groups, self.weights_or_ones()),
            repeats=np.bincount(groups, self.repeats_or_ones()),
        )

    def times(self, factor: float) -> Self:
        """With weights that many times as large."""
        return replace(self, weights=factor * self.weights_or_ones())

    def among(self, classes: Classes) -> Self:
        return replace(self, T=classes.spread(self.T))


def join(parts: list[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    weighted = any(part.weights is not None for part in parts)
    repeated = any(part.repeats is not None for part in parts)
    return Rows(
        replace(parts[0].H, codes=np.concatenate([part.H.codes for part in parts])),
        np.concatenate([part.T for part in parts]),
        np.concatenate([part.weights_or_ones() for part in parts]) if weighted else None,
        np.concatenate([part.repeats_or_ones() for part in parts]) if repeated else None,
    )
