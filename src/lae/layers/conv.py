"""Local auto-encoders whose filters are shared across positions. Our extension of the paper."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lae.backends.operations import TOP_CODE, patches
from lae.layers import preparation
from lae.layers.axes import reducing_steps
from lae.layers.base import Layer
from lae.layers.distortion import distorted
from lae.layers.examples import Examples
from lae.layers.filters import learn_filters
from lae.layers.preparation import Preparation
from lae.steps.dense import Multiply, Quantise, round_weights
from lae.steps.maps import AsMaps, AsRows, Convolve, Pool, Stretch, picture_steps, rounding_steps
from lae.steps.program import Program, Step, in_chunks, through
from lae.steps.scaled import Precision, Scaled, float_type, in_tiles
from lae.support.arrays import on_host
from lae.support.checks import check_count, check_number
from lae.support.images import Shape, pixel_positions, required_shape
from lae.support.parallel import borrowed_threads

_FILTER_PIXELS = 200_000  # filters are learned from images of about this many, and 32 at least
_PATCHES_A_FILTER = 125
_ROWS_AN_AXIS = (2, 8)  # the least, which distorted copies make up, and the most
_DISTORTION = 0.3  # of those copies; whitening then damps what a distortion changes
_TRIAL_ROWS = 1500
_PROBE: dict[str, Any] = {
    "n_filters": (8, 20),
    "grid": (10, 3),
    "whitening_floor": (3, 0.3),
    "pool_width": 0.65,
}


class ConvAutoencoderLayer(Layer):
    """Stages of convolution, rectification, Gaussian pooling and a square root.

    Each stage's filters are the decoder of an ELM auto-encoder on whitened patches of the stage
    below. Both signs of each filter are kept. The filters use no labels and no gradients. The first
    five parameters have one value a stage.

    Given y, "auto" tries the choices of `stretch`, `deskew` and `canvas` with a small model on
    held-out rows. Without y it stretches and deskews, on a canvas of about 28 × 28. Above another
    such layer in a `StackedClassifier`, it takes the maps as they are, and those three do not
    apply.

    Parameters
    ----------
    n_filters : tuple of ints, default=(16, 96)
        The number of filters. A stage has twice as many channels.
    filter_size : tuple of ints, default=(3, 3)
        The side of a filter.
    grid : tuple of ints, default=(13, 4)
        The side of the pooled map.
    threshold : tuple of floats, default=(0.0, 0.5)
        The rectifier's threshold, in standard deviations of the response.
    whitening_floor : tuple of floats, default=(3.0, 1.0)
        What is added to the patches' eigenvalues before whitening, relative to their mean.
    pool_width : float, default=0.55
        σ of the pooling, in cells of the pooled map.
    ae_ridge : float, default=1.0
        The auto-encoders' ridge, relative to the mean diagonal of their Gram matrix.
    n_axes : int or None, default=None
        Reduce the maps to this many principal axes, partly whitened.
    stretch : bool or "auto", default="auto"
        Give each image the full range, so that its brightness and contrast do not count.
    deskew : bool, "centre" or "auto", default="auto"
        Centre each image and shear it upright, or only centre it.
    canvas : (int, int) or "auto", default="auto"
        Images of another size are resampled to this one.
    image_shape : (height, width[, channels]) or None, default=None
        The shape of flat rows, if they are not square.
    precision : {"int8", "float32", "float64"}, default="int8"
        "int8" rounds weights and activations to 7 bits, and multiplies them exactly.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`. In a classifier, a layer runs on
        the classifier's device.

    Attributes
    ----------
    preparation_ : (stretch, deskew, canvas)
        The settings in use, which are also `stretch_`, `deskew_` and `canvas_`.
    pixel_range_ : (low, high) or None
        Of the training images, if they are not stretched. Later ones must be on the same scale.
    filters_ : list of ndarrays of shape (filter_size² × input channels, filters)
    thresholds_ : list of ndarrays of shape (2, filters)
        For the positive and the negative sign.
    scales_ : list of ndarrays of shape (2, filters)
        Likewise.
    output_shape_ : (height, width, channels) or None
        Of the maps, which `transform` flattens. None with `n_axes`.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.ConvAutoencoderLayer(n_axes=100).fit(X).transform(X_test).shape
    (359, 100)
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
        n_axes: int | None = None,
        stretch: bool | str = "auto",
        deskew: bool | str = "auto",
        canvas: tuple[int, int] | str = "auto",
        image_shape: tuple[int, ...] | None = None,
        precision: Precision = "int8",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_filters = n_filters
        self.filter_size = filter_size
        self.grid = grid
        self.threshold = threshold
        self.whitening_floor = whitening_floor
        self.pool_width = pool_width
        self.ae_ridge = ae_ridge
        self.n_axes = n_axes
        self.stretch = stretch
        self.deskew = deskew
        self.canvas = canvas
        self.image_shape = image_shape
        self.precision = precision
        self.random_state = random_state
        self.device = device

    @property
    def learning_rows(self) -> int:
        return max(12_000 * self.tries_settings, _ROWS_AN_AXIS[1] * (self.n_axes or 0), 256)

    @property
    def tries_settings(self) -> bool:
        return any(map(preparation.is_auto, (self.stretch, self.deskew, self.canvas)))

    def output_width(self, input_width: int) -> int:
        width = 2 * self.n_filters[-1] * self.grid[-1] ** 2
        return min(width, self.n_axes or width)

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
        if self.n_axes is not None:
            check_count("n_axes", self.n_axes)
        smallest = preparation.usual(preparation.options(self, (1, 1))).canvas
        self._check_sides((min(smallest), *self.grid))

    def _check_sides(self, sides: Iterable[int]) -> None:
        for size, side in zip(self.filter_size, sides, strict=False):
            if size > side:
                raise ValueError(f"a filter_size of {size} does not fit in a map of side {side}")

    def learn_steps(self, examples: Examples, rng: np.random.Generator) -> Iterable[Step]:
        self.image_shape_ = shape = required_shape(examples.image_shape, examples.X.width)
        X, first = self._first_steps(examples, shape, rng)
        steps, latest = list(first), first
        with borrowed_threads():
            for stage in range(len(self.n_filters)):
                X = in_chunks(partial(through, latest, dtype=float_type(self.precision)), X)
                latest = self._learn_stage(stage, X, not (stage or examples.are_maps), rng)
                steps += latest
        steps.append(Multiply(1 / TOP_CODE))
        if self.n_axes is None:
            side, channels = self.grid[-1], 2 * self.n_filters[-1]
            self.positions_ = pixel_positions((side, side, channels))
            return steps
        maps = in_tiles(Program((*steps,), self.precision), self._rows_for_axes(examples, rng))
        n_classes = 0 if examples.classes is None else examples.classes.max() + 1
        reducing = reducing_steps(maps, self.n_features_out_, n_classes, self.precision)
        return [*steps, AsRows(), *reducing]

    def _first_steps(
        self, examples: Examples, shape: Shape, rng: np.random.Generator
    ) -> tuple[Scaled, list[Step]]:
        """The rows to learn filters from, and the steps that turn them into maps."""
        if examples.are_maps:
            self._check_sides([min(shape[:2])])
            X = _some(examples, shape, rng)
            return X, [AsMaps(shape), *[_in_bytes(X)] * (self.precision == "int8")]
        self.stretch_, self.deskew_, self.canvas_ = self._chosen(examples, shape, rng)
        bounds = None
        if not self.stretch_:
            bounds, self.dimmest_ = preparation.usual_range(examples.X)
        steps = picture_steps(shape, self.canvas_, self.deskew_, self.precision, bounds)
        return _some(examples, self.canvas_, rng), steps

    def _chosen(self, examples: Examples, shape: Shape, rng: np.random.Generator) -> Preparation:
        choices = preparation.options(self, shape)
        trial = self.tries_settings and examples.for_trials(examples.distinct(rng), _TRIAL_ROWS)
        if not trial:
            return preparation.usual(choices)
        (some, T), seed = trial, int(rng.integers(2**31))

        def features(tried: Preparation) -> Scaled:
            (probe := probe_layer(tried, seed)).learn(replace(some, classes=None))
            return in_tiles(probe.program_, some.X)

        return preparation.best(choices, features, T)

    def _learn_stage(
        self, stage: int, X: Scaled, are_pictures: bool, rng: np.random.Generator
    ) -> list[Step]:
        dtype, size = float_type(self.precision), self.filter_size[stage]
        in_integers = self.precision == "int8"
        sample = patches(X.codes if in_integers else X.values(dtype), size)
        n_patches = min(len(sample), max(2000, _PATCHES_A_FILTER * max(self.n_filters)))
        sample = sample[rng.choice(len(sample), n_patches, replace=False)].astype(dtype)
        settings = self.n_filters[stage], self.whitening_floor[stage], self.ae_ridge
        filters = learn_filters(sample, *settings, are_pictures, rng)
        if are_pictures and not self.stretch_:
            filters[:, -1] = 1  # the one that sees brightness
        convolve = Convolve(round_weights(filters)[0] if in_integers else filters, size)
        responses = sample @ convolve.filters
        mean, spread = responses.mean(axis=0), responses.std(axis=0)
        spread[spread == 0] = 1
        margin, signs = self.threshold[stage] * spread, np.array([[1], [-1]], dtype)
        pool = Pool(mean + signs * margin, signs / spread, self.grid[stage], self.pool_width)
        # Stretch the pooled values over the codes that the next product can take.
        top = TOP_CODE if stage == len(self.n_filters) - 1 else 255
        pooled = in_chunks(partial(through, [convolve, pool], dtype=dtype), X[:64])
        highest = float(np.quantile(on_host(pooled.codes), 0.9999))
        pool = replace(pool, scales=pool.scales * (top / (highest or 1)) ** 2)
        return [convolve, pool, *rounding_steps(top, self.precision)]

    def _rows_for_axes(self, examples: Examples, rng: np.random.Generator) -> Scaled:
        least, most = (each * self.n_features_out_ for each in _ROWS_AN_AXIS)
        X = examples.X[rng.permutation(len(examples.X))[:most]]
        if len(X) >= least:
            return X
        copies = X.codes[np.arange(least - len(X)) % len(X)]
        copies = distorted(required_shape(self.image_shape_, X.width), _DISTORTION, rng, copies)
        return replace(X, codes=np.concatenate([X.codes, copies])[rng.permutation(least)])

    def check_rows(self, X: np.ndarray) -> None:
        if self.pixel_range_:
            preparation.check_scale(X, self.pixel_range_, self.dimmest_)

    @property
    def preparation_(self) -> Preparation:
        return Preparation(self.stretch_, self.deskew_, self.canvas_)

    @property
    def pixel_range_(self) -> tuple[float, float] | None:
        return next((step.bounds for step in self._steps_of(Stretch)), None)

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
    def output_shape_(self) -> Shape | None:
        last = self._steps_of(Pool)[-1]
        return None if self.positions_ is None else (last.grid, last.grid, last.scales.size)


def probe_layer(tried: Preparation, seed: int) -> ConvAutoencoderLayer:
    """A small one, to compare preparations with."""
    sizes = min(3, *tried.canvas), 2
    return ConvAutoencoderLayer(filter_size=sizes, random_state=seed, **_PROBE, **tried._asdict())


def _some(examples: Examples, size: Shape, rng: np.random.Generator) -> Scaled:
    count = np.clip(_FILTER_PIXELS // (size[0] * size[1]), 32, 256)
    return examples.X[rng.permutation(len(examples.X))[:count]]


def _in_bytes(X: Scaled) -> Quantise:
    """Codes stay as they are, whether they come as bytes or as their values."""
    if X.is_bytes:
        return Quantise(X.scale, X.offset, 255)
    values = on_host(X.values())
    return Quantise(float(np.ptp(values)) / 255 or 1.0, float(values.min()), 255)
