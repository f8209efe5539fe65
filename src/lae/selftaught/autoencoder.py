"""The sparse auto-encoder, trained by back-propagation."""

import time
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from lae.backends.devices import as_given, check_device, memory_of, placed, rows_at_once, working_on
from lae.backends.operations import sigmoid
from lae.selftaught.cost import SparseCost
from lae.selftaught.lbfgs import LBFGS
from lae.steps.scaled import Precision, Scaled, float_type
from lae.storage.state import Stored
from lae.support.arrays import CPU, on_host
from lae.support.checks import check_choice, check_count, check_memory, check_number
from lae.support.images import fitted_rows, training_rows, validated
from lae.support.parallel import TILE_ROWS, map_tiles
from lae.support.seeds import generator
from lae.support.snapshots import all_or_nothing, from_snapshot

# Early steps need only a rough gradient: (rows, share of the iterations) before all rows are used.
_WARM_UP = [(2048, 0.1), (8192, 0.08)]
_PATIENCE = 5


class SparseAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Stored):
    """The lab report's auto-encoder: sigmoid nodes, weight decay and a sparsity penalty.

    It minimises (1/2n)·Σ‖x̂ − x‖² + (λ/2)(‖W₁‖² + ‖W₂‖²) + β·Σⱼ KL(ρ ‖ ρ̂ⱼ) by L-BFGS. The defaults
    are the report's.

    Parameters
    ----------
    n_hidden : int, default=200
        The number of nodes.
    sparsity : float, default=0.1
        ρ, the mean activation that a node should have.
    weight_decay : float, default=0.003
        λ.
    sparsity_weight : float, default=3.0
        β.
    max_iter : int, default=400
        The cap on L-BFGS iterations, those on a sample of the rows included.
    tol : float, default=0.0001
        Stop once an iteration lowers the cost by less than this share of it, averaged over five.
    pixel_range : (float, float) or None, default=None
        The values of black and white. None is (0, 255) for uint8, and (0, 1) for other types.
    precision : {"float32", "float64"}, default="float32"
        Of the arithmetic.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    W_ : ndarray of shape (features, nodes)
        The encoder. Each column is a filter.
    b_ : ndarray of shape (nodes,)
        The biases.
    decoder_W_ : ndarray of shape (nodes, features)
    decoder_b_ : ndarray of shape (features,)
    cost_ : float
        The cost on all rows at these weights.
    n_iter_ : int
    history_ : ndarray of shape (iterations, 3)
        For each iteration: seconds since the start, the rows in use, and the cost on those rows.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.SparseAutoencoder(25, pixel_range=(0, 16)).fit(X).transform(X_test).shape
    (359, 25)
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
        pixel_range: tuple[float, float] | None = None,
        precision: Precision = "float32",
        random_state: Any = None,
        verbose: bool = False,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.sparsity = sparsity
        self.weight_decay = weight_decay
        self.sparsity_weight = sparsity_weight
        self.max_iter = max_iter
        self.tol = tol
        self.pixel_range = pixel_range
        self.precision = precision
        self.random_state = random_state
        self.verbose = verbose
        self.device = device

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the encoder and the decoder.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Pixels within `pixel_range`.
        y : None
            It is not used.

        Returns
        -------
        self
        """
        self._check_settings()
        X = training_rows(self, as_given(X, self.device))
        with working_on(self.device):
            self._learn(self._pixels(validated(self, X)))
        return self

    def _learn(self, pixels: Scaled) -> None:
        started, device = time.perf_counter(), self.device
        rng, dtype = generator(self.random_state), float_type(self.precision)
        needed = np.dtype(dtype).itemsize * self.n_hidden * (len(pixels) + 120.0 * pixels.width)
        check_memory(
            needed, f"a sparse auto-encoder of {self.n_hidden:,} nodes", room := memory_of(device)
        )
        mean = on_host(pixels.codes.mean(axis=0, dtype=np.float64)) * pixels.scale + pixels.offset
        if room is None or needed + pixels.codes.nbytes < room / 2:  # or else they stream
            pixels = pixels.on(device)
        cost = SparseCost(
            mean.astype(dtype),
            self.n_hidden,
            float(self.sparsity),
            float(self.weight_decay),
            float(self.sparsity_weight),
        )
        order = rng.permutation(len(pixels))
        optimiser = LBFGS(cost.preconditioner(pixels[order[:2048]].on(CPU).values(dtype), device))
        theta, history = placed(cost.start(rng), device), np.empty((0, 3))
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
        self.W_, self.decoder_W_, self.b_, self.decoder_b_ = cost.weights(on_host(theta))
        self.cost_ = costs[-1] if costs else cost(pixels, theta)[0]
        self.history_, self.n_iter_ = history, len(history)

    def _check_settings(self) -> None:
        check_device(self.device)
        check_count("n_hidden", self.n_hidden)
        check_count("max_iter", self.max_iter)
        check_choice("precision", self.precision, ("float32", "float64"))
        for name in "weight_decay", "sparsity_weight", "tol", "sparsity":
            check_number(name, getattr(self, name), zero=True)
        if (span := self.pixel_range) is not None and not (
            np.shape(span) == (2,) and span[0] < span[1]
        ):
            raise ValueError(f"pixel_range must be (black, white), black first; got {span!r}")
        if not 0 < self.sparsity < 1:
            raise ValueError(f"sparsity must lie between 0 and 1; got {self.sparsity!r}")

    def _pixels(self, X: np.ndarray) -> Scaled:
        """X with the scaling that takes it to [0, 1]."""
        black, white = self.pixel_range or (0, 255 if X.dtype == np.uint8 else 1)
        low, high, slack = float(X.min()), float(X.max()), 1e-6 * (white - black)
        if low < black - slack or high > white + slack:
            raise ValueError(
                ("Negative values in data: " if low < 0 <= black else "")
                + f"pixels must lie in [{black:g}, {white:g}], but they range from {low:g} to "
                f"{high:g}: scale them, or state pixel_range"
            )
        return Scaled(X, scale=1 / (white - black), offset=-black / (white - black))

    @from_snapshot
    def transform(self, X: Any) -> np.ndarray:
        """Give the hidden activations.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones.

        Returns
        -------
        ndarray of shape (n, nodes)
        """
        check_is_fitted(self, "W_")
        return self._layer(
            self._pixels(fitted_rows(self, as_given(X, self.device))), self.W_, self.b_
        )

    @from_snapshot
    def inverse_transform(self, X: Any) -> np.ndarray:
        """Decode hidden activations.

        Parameters
        ----------
        X : array of shape (n, nodes)

        Returns
        -------
        ndarray of shape (n, features)
            Pixels within `pixel_range`, or else [0, 1].
        """
        check_is_fitted(self, "W_")
        H = check_array(on_host(X))
        if H.shape[1] != len(self.b_):
            raise ValueError(
                f"X has {H.shape[1]} columns, but there are {len(self.b_)} hidden nodes"
            )
        black, white = self.pixel_range or (0, 1)
        return black + (white - black) * self._layer(Scaled(H), self.decoder_W_, self.decoder_b_)

    @property
    def _n_features_out(self) -> int:
        return len(self.b_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.pixel_range is None or self.pixel_range[0] >= 0
        tags.transformer_tags.preserves_dtype = [self.precision]
        return tags

    def _layer(self, X: Scaled, W: np.ndarray, b: np.ndarray) -> np.ndarray:
        def activations(tile: Scaled) -> np.ndarray:
            return on_host(sigmoid(tile.on(self.device).values(W.dtype.type) @ W + b))

        with working_on(self.device):
            at_once = rows_at_once(self.device, 2 * max(W.shape), TILE_ROWS)
            return np.concatenate(map_tiles(activations, X, at_once))
