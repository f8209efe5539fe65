"""The layer below a kernel readout: the features themselves, on a scale that suits distances."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lae.layers.base import Layer
from lae.layers.examples import Examples
from lae.ridge.kernel_search import searched
from lae.ridge.rows import Rows
from lae.steps.columns import Centre, Evening, Standard
from lae.steps.program import Program, Step
from lae.steps.scaled import Precision, Scaled
from lae.support.checks import check_choice

_SCALINGS = ("evened", "columns", "centre")
_TRIAL_ROWS = 400
_LEAST_GAIN = 10  # in the loss, for each step away from the most robust scaling


class ScalingLayer(Layer):
    """The features themselves, on a scale that suits a kernel.

    Parameters
    ----------
    scaling : {"auto", "evened", "columns", "centre"}, default="auto"
        "evened" removes each column's skew and draws in its outliers, "columns" standardises it,
        and "centre" keeps the columns' relative sizes, as pixels and embeddings want. "auto" takes
        the one with which a kernel best predicts held-out rows. Without y, it evens.
    precision : {"float32", "float64"}, default="float32"
        Of the output.
    random_state : int, RandomState, Generator or None, default=None
        It matters only for a sample of more than 60,000 rows.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`. In a classifier, a layer runs on
        the classifier's device.

    Attributes
    ----------
    scaling_ : str
        The one in use.

    Examples
    --------
    >>> import lae
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> lae.ScalingLayer("columns").fit_transform(X).std(axis=0)[:3].round(2)
    array([1., 1., 1.], dtype=float32)
    """

    def __init__(
        self,
        scaling: str = "auto",
        *,
        precision: Precision = "float32",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.scaling = scaling
        self.precision = precision
        self.random_state = random_state
        self.device = device

    @property
    def tries_settings(self) -> bool:
        return self.scaling == "auto"

    def check_settings(self) -> None:
        check_choice("precision", self.precision, ("float32", "float64"))
        super().check_settings()
        check_choice("scaling", self.scaling, ("auto", *_SCALINGS))

    def output_width(self, input_width: int) -> int:
        return input_width

    def learn_steps(self, examples: Examples, rng: np.random.Generator) -> Iterable[Step]:
        X = examples.for_scales(distinct := examples.distinct())
        centre = Centre(X.mean(axis=0), float(X.var(axis=0).mean()) ** 0.5 or 1.0)
        unchanged = Centre(np.zeros(1), 1.0)  # but for its type
        choices: dict[str, tuple[Step, ...]] = {
            "evened": (Evening.learn(X), unchanged),
            "columns": (Standard.learn(X), unchanged),
            "centre": (centre,),
        }
        self.scaling_ = _SCALINGS[0] if self.tries_settings else self.scaling
        if trial := self.tries_settings and examples.for_trials(distinct, _TRIAL_ROWS):
            some, T = trial

            def loss(name: str) -> float:
                H: Scaled = Program(choices[name], self.precision)(some.X)
                found = searched(Rows(H, T), np.ones(len(T)))
                return found.loss + _LEAST_GAIN * _SCALINGS.index(name)

            self.scaling_ = min(_SCALINGS, key=loss)
        return choices[self.scaling_]
