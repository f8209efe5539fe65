"""A classifier from the user's own choice of layers."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from lae.estimators.classifier import NetworkClassifier
from lae.ridge.readout import Ridge


class StackedClassifier(NetworkClassifier):
    """Any sequence of layers, then the ridge readout. With no layers, the readout alone.

    Unlike a `Pipeline`, it streams rows through the layers in tiles, so H is never held whole.

    Parameters
    ----------
    layers : sequence of transformers
        lae's layers or any others with dense output. One without a seed takes it from
        `random_state`.
    ridge, C, fit_intercept, class_weight, image_shape, random_state, verbose, device
        As in `ImageClassifier`, which also lists the fitted attributes.
    """

    def __init__(
        self,
        layers: Sequence[Any] = (),
        *,
        ridge: Ridge = "auto",
        C: float | None = None,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        image_shape: tuple[int, ...] | None = None,
        random_state: Any = None,
        verbose: bool = False,
        device: str = "cpu",
    ) -> None:
        self.layers = layers
        self.ridge = ridge
        self.C = C
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.image_shape = image_shape
        self.random_state = random_state
        self.verbose = verbose
        self.device = device

    def _new_layers(self, n_rows: int) -> list[Any]:
        return [clone(layer) for layer in self.layers]
