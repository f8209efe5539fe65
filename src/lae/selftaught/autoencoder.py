"""The sparse auto-encoder, trained by back-propagation."""

import time
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from lae.activations import sigmoid
from lae.checks import check_choice, check_count, check_memory, check_number
from lae.coded import Coded, Precision, float_type
from lae.images import as_rows, fitted_rows
from lae.layers.base import generator
from lae.parallel import parallel_map, slices
from lae.selftaught.cost import SparseCost
from lae.selftaught.lbfgs import LBFGS

# Early steps need only a rough gradient: (rows, share of the iterations) before all rows are used.
_WARM_UP = [(2048, 0.06), (8192, 0.05)]
_PATIENCE = 5


class SparseAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A sigmoid auto-encoder with weight decay and a sparsity penalty. Defaults are the report's.

    It minimises (1/2n)·Σ‖x̂ − x‖² + (λ/2)(‖W₁‖² + ‖W₂‖²) + β·Σⱼ KL(ρ ‖ ρ̂ⱼ) by L-BFGS.
    Pixels must lie in [0, 1]; uint8 pixels are divided by 255.

    Parameters
    ----------
    n_hidden : int
    sparsity, weight_decay, sparsity_weight : float
        ρ, λ and β.
    max_iter : int
        The cap on L-BFGS iterations, those on a sample of the rows included.
    tol : float
        Stop once an iteration lowers the cost by less than this share of it, averaged over five.
    precision : {"float32", "float64"}
    random_state : int, RandomState, Generator or None
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    W_, b_ : ndarrays of shape (n_features, n_hidden) and (n_hidden,)
        The encoder. Each column of W_ is a filter.
    decoder_W_, decoder_b_ : ndarrays of shape (n_hidden, n_features) and (n_features,)
    cost_ : float
        The cost on all rows at these weights.
    n_iter_ : int
    history_ : ndarray of shape (n_iter_, 3)
        For each iteration: seconds since the start, the rows in use, and the cost on those rows.
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        sparsity: float = 0.1,
        weight_decay: float = 3e-3,
        sparsity_weight: float = 3.0,
        max_iter: int = 400,
        tol: float = 1e-4,
        precision: Precision = "float32",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_hidden = n_hidden
        self.sparsity = sparsity
        self.weight_decay = weight_decay
        self.sparsity_weight = sparsity_weight
        self.max_iter = max_iter
        self.tol = tol
        self.precision = precision
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        started = time.perf_counter()
        self._check_settings()
        X, self.image_shape_ = as_rows(X)
        pixels = _pixels(validate_data(self, X))
        rng, dtype = generator(self.random_state), float_type(self.precision)
        needed = np.dtype(dtype).itemsize * self.n_hidden * (len(pixels) + 120.0 * pixels.width)
        check_memory(needed, f"a sparse auto-encoder of {self.n_hidden:,} nodes")
        mean = (pixels.codes.mean(axis=0, dtype=np.float64) * pixels.step).astype(dtype)
        cost = SparseCost(
            mean,
            self.n_hidden,
            float(self.sparsity),
            float(self.weight_decay),
            float(self.sparsity_weight),
        )
        order = rng.permutation(len(pixels))
        optimiser = LBFGS(cost.preconditioner(pixels[order[:2048]].values(dtype)))
        theta, history = cost.start(rng), np.empty((0, 3))
        stages = [(n, int(share * self.max_iter)) for n, share in _WARM_UP if 2 * n <= len(pixels)]
        with tqdm(desc="L-BFGS", total=self.max_iter, leave=False, disable=not self.verbose) as bar:
            for n_rows, most in [*stages, (len(pixels), self.max_iter)]:
                rows = pixels if n_rows == len(pixels) else pixels[order[:n_rows]]
                steps, costs = optimiser.iterate(partial(cost, rows), theta), []
                for step in islice(steps, min(most, self.max_iter - len(history))):
                    theta, value = step
                    costs.append(value)
                    history = np.vstack([history, (time.perf_counter() - started, n_rows, value)])
                    bar.set_postfix(cost=value, refresh=False)
                    bar.update()
                    if (
                        len(costs) > _PATIENCE
                        and costs[-1 - _PATIENCE] - value < _PATIENCE * self.tol * value
                    ):
                        break
        self.W_, self.decoder_W_, self.b_, self.decoder_b_ = cost.weights(theta)
        self.cost_ = costs[-1] if costs else cost(pixels, theta)[0]
        self.history_, self.n_iter_ = history, len(history)
        return self

    def _check_settings(self) -> None:
        check_count("n_hidden", self.n_hidden)
        check_count("max_iter", self.max_iter)
        check_choice("precision", self.precision, ("float32", "float64"))
        for name in "weight_decay", "sparsity_weight", "tol", "sparsity":
            check_number(name, getattr(self, name), zero=True)
        if not 0 < self.sparsity < 1:
            raise ValueError(f"sparsity must lie between 0 and 1; got {self.sparsity!r}")

    def transform(self, X: Any) -> np.ndarray:
        """The hidden activations."""
        check_is_fitted(self, "W_")
        return _layer(_pixels(fitted_rows(self, X)), self.W_, self.b_)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rows of pixels in [0, 1], decoded from hidden activations."""
        check_is_fitted(self, "W_")
        H = check_array(X)
        if H.shape[1] != len(self.b_):
            raise ValueError(
                f"X has {H.shape[1]} columns, but there are {len(self.b_)} hidden nodes"
            )
        return _layer(Coded(H), self.decoder_W_, self.decoder_b_)

    @property
    def _n_features_out(self) -> int:
        return len(self.b_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = [self.precision]
        return tags


def _pixels(X: np.ndarray) -> Coded:
    if X.dtype == np.uint8:
        return Coded(X, step=1 / 255)
    low, high = float(X.min()), float(X.max())
    if low < -1e-6 or high > 1 + 1e-6:
        raise ValueError(
            ("Negative values in data: " if low < 0 else "")
            + f"pixels must lie in [0, 1], or be uint8, but they range from {low:g} to {high:g}"
        )
    return Coded(X)


def _layer(X: Coded, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = np.empty((len(X), len(b)), W.dtype)

    def fill(tile: slice) -> None:
        result[tile] = sigmoid(X[tile].values(W.dtype.type) @ W + b)

    parallel_map(fill, slices(len(X), 1024))
    return result
