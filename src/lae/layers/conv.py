"""Local auto-encoders whose filters are shared across positions. Our extension of the paper."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lae.checks import check_count, check_number
from lae.coded import Coded, Precision, float_type
from lae.images import Shape, pixel_positions, required_shape, stretched
from lae.integer import TOP_CODE, integer_product, round_weights, transposed
from lae.layers.autoencode import Autoencoder
from lae.layers.base import Layer, Lesson, generator
from lae.parallel import borrowed_threads, slices
from lae.projection import Scaling
from lae.warp import blurred, deskewed

_CHUNK_IMAGES = 16  # their responses stay in cache
_LEARNING_PATCHES = 12_000


def patches(maps: np.ndarray, size: int) -> np.ndarray:
    """Every size × size window of (n, height, width, channels), a row each."""
    windows = sliding_window_view(maps, (size, size), axis=(1, 2))
    if maps.shape[3] == 1 and maps.dtype == np.uint8:
        # Copying whole lines and transposing beats copying a few bytes at a time.
        return transposed(windows.transpose(4, 5, 3, 0, 1, 2).reshape(size * size, -1))
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, size * size * maps.shape[3])


class ConvAutoencoderLayer(Layer):
    """Stages of convolution, rectification, Gaussian pooling and a square root.

    Each stage's filters are the decoder of an ELM auto-encoder on whitened patches of the stage
    below. Both signs of each filter are kept. No labels and no gradients are used.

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
        for size, side in zip(self.filter_size, (min(self.canvas), *self.grid), strict=False):
            if size > side:
                raise ValueError(f"a filter_size of {size} does not fit in a map of side {side}")

    def learn(self, lesson: Lesson) -> None:
        rng = generator(self.random_state)
        self.n_features_in_, self.n_features_out_ = (
            lesson.X.width,
            self.output_width(lesson.X.width),
        )
        self.image_shape_: Shape | None = required_shape(lesson.image_shape, lesson.X.width)
        self.positions_ = pixel_positions((self.grid[-1], self.grid[-1], 2 * self.n_filters[-1]))
        self.filters_: list[np.ndarray] = []
        self.thresholds_: list[np.ndarray] = []
        self.scales_: list[np.ndarray] = []
        with borrowed_threads():
            maps = self._prepared(lesson.sample(self.learning_rows, rng).X)
            for stage in range(len(self.n_filters)):
                maps = self._learn_stage(stage, maps, rng)

    def _learn_stage(self, stage: int, maps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        dtype = float_type(self.precision)
        sample = patches(maps, self.filter_size[stage])
        sample = sample[rng.permutation(len(sample))[:_LEARNING_PATCHES]].astype(dtype)
        filters = self._learn_filters(stage, sample, rng).astype(dtype)
        if self.precision == "int8":
            filters = round_weights(filters)[0].astype(dtype)
        responses = sample @ filters
        mean, spread = responses.mean(axis=0), responses.std(axis=0)
        spread[spread == 0] = 1
        margin = self.threshold[stage] * spread
        self.filters_.append(filters)
        self.thresholds_.append(np.stack([mean + margin, mean - margin]).astype(dtype))
        self.scales_.append(np.stack([1 / spread, -1 / spread]))
        # Stretch the pooled values over the codes that the next product can take.
        pooled = np.concatenate(
            [self._pooled(stage, maps[part]) for part in slices(len(maps), _CHUNK_IMAGES)]
        )
        stretch = self._top(stage) / (float(np.quantile(pooled[:64], 0.9999)) or 1)
        self.scales_[stage] *= stretch**2
        return self._stored(pooled * stretch, self._top(stage))

    def _learn_filters(
        self, stage: int, sample: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        centred = sample - sample.mean(axis=0)
        if stage == 0:  # the first filters ignore a patch's brightness
            centred -= centred.mean(axis=1, keepdims=True)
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
        return whiten @ autoencoder.weights(Coded(white), rows, self.n_filters[stage], rng)[0]

    def _prepared(self, X: Coded) -> np.ndarray:
        """Images on the canvas, each stretched to 0–255."""
        assert self.image_shape_ is not None
        pixels = stretched(X.codes)
        images = pixels.astype(np.float32, copy=False).reshape(len(X), *self.image_shape_)
        if images.shape[1:3] != tuple(self.canvas):
            images = blurred(images, self.canvas, 0.4)
        return self._stored(deskewed(images) if self.deskew else images, 255)

    def _top(self, stage: int) -> int:
        return TOP_CODE if stage == len(self.n_filters) - 1 else 255

    def _stored(self, values: np.ndarray, top: int) -> np.ndarray:
        if self.precision != "int8":
            return values.astype(float_type(self.precision), copy=False)
        values += 0.5
        return np.minimum(values, top, out=values).astype(np.uint8)

    def _pooled(self, stage: int, maps: np.ndarray) -> np.ndarray:
        size, grid = self.filter_size[stage], self.grid[stage]
        if self.precision == "int8":
            codes = self.filters_[stage].astype(np.int8)
            responses = integer_product(patches(maps, size), codes).astype(np.float32)
        else:
            responses = patches(maps, size) @ self.filters_[stage]
        n, height, width = len(maps), maps.shape[1] - size + 1, maps.shape[2] - size + 1
        lines = responses.reshape(n * height, -1)
        signs = []
        for clamp, threshold, scale in zip(
            (np.maximum, np.minimum), self.thresholds_[stage], self.scales_[stage], strict=True
        ):
            # max(z − t, 0) = max(z, t) − t, so the subtraction waits until the map is small.
            clamped = clamp(lines, np.tile(threshold, width)).reshape(n, height, width, -1)
            pooled = blurred(clamped, (grid, grid), self.pool_width).reshape(n, -1)
            pooled -= np.tile(threshold, grid * grid)
            pooled *= np.tile(scale, grid * grid)
            signs.append(pooled.reshape(n, grid, grid, -1))
        both = np.concatenate(signs, axis=3)
        return np.sqrt(np.abs(both, out=both), out=both)

    def encode_tile(self, X: Coded) -> Coded:
        images, features = self._prepared(X), []
        for part in slices(len(X), _CHUNK_IMAGES):
            maps = images[part]
            for stage in range(len(self.n_filters)):
                maps = self._stored(self._pooled(stage, maps), self._top(stage))
            features.append(maps.reshape(len(maps), -1))
        return Coded(np.concatenate(features), step=1 / TOP_CODE)
