"""Local auto-encoders whose filters are shared across positions. Our extension of the paper."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lae.backends.operations import TOP_CODE, patches
from lae.layers.autoencode import Autoencoder
from lae.layers.base import Layer
from lae.layers.examples import Examples
from lae.steps.dense import Multiply, Quantise, Scaling, round_weights
from lae.steps.maps import AsMaps, Convolve, Pool, picture_steps, rounding_steps
from lae.steps.program import Step, in_chunks, through
from lae.steps.scaled import Precision, Scaled, float_type
from lae.support.checks import check_count, check_number
from lae.support.images import Shape, pixel_positions, required_shape
from lae.support.parallel import borrowed_threads

_LEARNING_PATCHES = 12_000


class ConvAutoencoderLayer(Layer):
    """Stages of convolution, rectification, Gaussian pooling and a square root.

    Each stage's filters are the decoder of an ELM auto-encoder on whitened patches of the stage
    below. Both signs of each filter are kept. No labels and no gradients are used.

    In a `StackedClassifier`, the layer above gets the output as maps. If it is another of these, it
    takes them as they are: `deskew` and `canvas` apply only to pictures.

    Parameters
    ----------
    n_filters, filter_size, grid, threshold, whitening_floor : tuples with one value a stage
        The number of filters (a stage has twice as many channels); their side; the side of the
        pooled map; the rectifier's threshold, in standard deviations of the response; and what is
        added to the patches' eigenvalues before whitening, relative to their mean.
    pool_width : float
        σ of the pooling, in cells of the pooled map.
    ae_ridge : float
        As in `AutoencoderLayer`.
    deskew : bool
        Centre each image and shear it upright first.
    canvas : (int, int)
        Images of another size are resampled to this one.
    image_shape, precision, random_state
        As in `LocalAutoencoderLayer`.

    Attributes
    ----------
    filters_ : list of ndarrays of shape (filter_size² × input channels, n_filters)
    thresholds_, scales_ : lists of ndarrays of shape (2, n_filters)
        For the positive and the negative sign.
    output_shape_ : (height, width, channels)
        Of the maps, which `transform` flattens.
    """

    def __init__(
        self,
        n_filters: tuple[int, ...] = (16, 96),
        *,
        filter_size: tuple[int, ...] = (3, 3),
        grid: tuple[int, ...] = (13, 4),
        threshold: tuple[float, ...] = (0.0, 0.5),
        whitening_floor: tuple[float, ...] = (3.0, 1.0),
        pool_width: float = 0.55,
        ae_ridge: float = 1.0,
        deskew: bool = True,
        canvas: tuple[int, int] = (28, 28),
        image_shape: tuple[int, ...] | None = None,
        precision: Precision = "int8",
        random_state: Any = None,
    ) -> None:
        self.n_filters = n_filters
        self.filter_size = filter_size
        self.grid = grid
        self.threshold = threshold
        self.whitening_floor = whitening_floor
        self.pool_width = pool_width
        self.ae_ridge = ae_ridge
        self.deskew = deskew
        self.canvas = canvas
        self.image_shape = image_shape
        self.precision = precision
        self.random_state = random_state

    @property
    def learning_rows(self) -> int:
        return 256

    def output_width(self, input_width: int) -> int:
        return 2 * self.n_filters[-1] * self.grid[-1] ** 2

    def check_settings(self) -> None:
        super().check_settings()
        check_number("pool_width", self.pool_width)
        check_number("ae_ridge", self.ae_ridge, zero=True)
        if np.ndim(self.n_filters) != 1 or not len(self.n_filters):
            raise ValueError(f"n_filters must list one number a stage; got {self.n_filters!r}")
        for name in "n_filters", "filter_size", "grid", "threshold", "whitening_floor":
            if np.shape(values := getattr(self, name)) != np.shape(self.n_filters):
                raise ValueError(
                    f"{name} needs {len(self.n_filters)} values, one a stage; got {values!r}"
                )
            for value in values:
                if name in ("threshold", "whitening_floor"):
                    check_number(name, value, zero=name == "threshold")
                else:
                    check_count(name, value)
        self._check_sides((min(self.canvas), *self.grid))

    def _check_sides(self, sides: Iterable[int]) -> None:
        for size, side in zip(self.filter_size, sides, strict=False):
            if size > side:
                raise ValueError(f"a filter_size of {size} does not fit in a map of side {side}")

    def learn_steps(self, examples: Examples, rng: np.random.Generator) -> Iterable[Step]:
        self.image_shape_ = shape = required_shape(examples.image_shape, examples.X.width)
        self.positions_ = pixel_positions((self.grid[-1], self.grid[-1], 2 * self.n_filters[-1]))
        X = examples.sample(self.learning_rows, rng).X
        if examples.are_maps:
            self._check_sides([min(shape[:2])])
            latest: list[Step] = [AsMaps(shape), *[_in_bytes(X)] * (self.precision == "int8")]
        else:
            latest = picture_steps(shape, self.canvas, self.deskew, self.precision)
        steps = list(latest)
        with borrowed_threads():
            for stage in range(len(self.n_filters)):
                X = in_chunks(partial(through, latest, dtype=float_type(self.precision)), X)
                latest = self._learn_stage(stage, X, not (stage or examples.are_maps), rng)
                steps += latest
        return [*steps, Multiply(1 / TOP_CODE)]

    def _learn_stage(
        self, stage: int, X: Scaled, are_pictures: bool, rng: np.random.Generator
    ) -> list[Step]:
        dtype, size = float_type(self.precision), self.filter_size[stage]
        in_integers = self.precision == "int8"
        sample = patches(X.codes if in_integers else X.values(dtype), size)
        sample = sample[rng.permutation(len(sample))[:_LEARNING_PATCHES]].astype(dtype)
        centred = sample - sample.mean(axis=0)
        if are_pictures:  # their filters ignore a patch's brightness
            centred -= centred.mean(axis=1, keepdims=True)
        filters = self._learn_filters(stage, centred, rng).astype(dtype)
        convolve = Convolve(round_weights(filters)[0] if in_integers else filters, size)
        responses = sample @ convolve.filters
        mean, spread = responses.mean(axis=0), responses.std(axis=0)
        spread[spread == 0] = 1
        margin, signs = self.threshold[stage] * spread, np.array([[1], [-1]], dtype)
        pool = Pool(mean + signs * margin, signs / spread, self.grid[stage], self.pool_width)
        # Stretch the pooled values over the codes that the next product can take.
        top = TOP_CODE if stage == len(self.n_filters) - 1 else 255
        pooled = in_chunks(partial(through, [convolve, pool], dtype=dtype), X[:64])
        highest = float(np.quantile(pooled.codes, 0.9999))
        pool = replace(pool, scales=pool.scales * (top / (highest or 1)) ** 2)
        return [convolve, pool, *rounding_steps(top, self.precision)]

    def _learn_filters(
        self, stage: int, centred: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        floor = self.whitening_floor[stage] * variances.mean() or 1
        whiten = axes / np.sqrt(np.maximum(variances, 0) + floor) @ axes.T
        white = centred @ whiten
        autoencoder = Autoencoder(
            Scaling(per_row=False),
            float(white.std()) or 1,
            self.ae_ridge,
            gain=1,
            orthogonal=False,
            precision="float64" if self.precision == "float64" else "float32",
            activation="relu",
            threshold=1.5,  # nodes that seldom fire decode to distinct shapes
        )
        rows = np.arange(len(white))
        return whiten @ autoencoder.weights(Scaled(white), rows, self.n_filters[stage], rng)[0]

    @property
    def filters_(self) -> list[np.ndarray]:
        dtype = float_type(self.program_.precision)
        return [step.filters.astype(dtype) for step in self._steps_of(Convolve)]

    @property
    def thresholds_(self) -> list[np.ndarray]:
        return [step.thresholds for step in self._steps_of(Pool)]

    @property
    def scales_(self) -> list[np.ndarray]:
        return [step.scales for step in self._steps_of(Pool)]

    @property
    def output_shape_(self) -> Shape:
        last = self._steps_of(Pool)[-1]
        return last.grid, last.grid, last.scales.size


def _in_bytes(X: Scaled) -> Quantise:
    """Codes stay as they are, whether they come as bytes or as their values."""
    if X.is_bytes:
        return Quantise(X.scale, X.offset, 255)
    values = X.values()
    return Quantise(float(np.ptp(values)) / 255 or 1.0, float(values.min()), 255)
