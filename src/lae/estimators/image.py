"""The named image models."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import Tags

from lae import catalog, paper_preset
from lae.estimators.classifier import NetworkClassifier
from lae.layers.distortion import copy_of
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.ridge.kernel import USUAL_GAMMA
from lae.ridge.kernel_readout import KernelRule
from lae.ridge.readout import Ridge, Rule
from lae.ridge.sums import Sums
from lae.steps.scaled import Precision
from lae.support.checks import check_choice, check_count, check_number
from lae.support.images import required_shape, with_channels
from lae.support.looks import ink_box, some_rows

_FEW_ROWS_RIDGES = [10.0**power for power in range(-10, 1)]


class ImageClassifier(NetworkClassifier):
    """One of the named models: its layers, with tuned defaults, and the ridge readout.

    Parameters
    ----------
    model : str
        A key of `lae.MODELS`.
    preset : {"tuned", "paper"}
        "paper" follows the text of the paper to the letter, for the models in it: uniform weights,
        no scaling of W, no intercepts, no rounding ("int8" becomes "float64") and absolute ridges.
    R1, R2, R3 : float or None
        With that preset, the absolute ridges of the first and the second layer's auto-encoders,
        and of the readout. The defaults were chosen on held-out rows of MNIST, for each of several
        sizes, and those of R1 and R2 follow the number of rows in proportion. With fewer than 5
        rows a node, R3 is chosen by leave-one-out error.
    n_hidden : int, tuple of ints or None
        The nodes of the last layer, or of each dense layer in turn. A multilayer model given one
        number has 700 nodes in its first layer. For "conv-kelm", the number of rows that it keeps,
        which by default follows how many are hard. Each class gets one at least.
    activation, gain, ae_ridge : optional
        Replace the tuned value in every dense layer that has the setting.
    layer_params : dict, list of dicts or None
        Any other settings of the layers: one dict for every layer that has them, or a dict a layer.
    gamma : float or None
        Of "conv-kelm", as in `KernelELMClassifier`. The default is 0.3.
    ridge : "auto", "evidence", float or list of floats
        The readout's ridge, relative to the mean diagonal of HᵀH. "auto" follows K/N. "evidence"
        maximises the marginal likelihood. A list is chosen from by leave-one-out error.
    C : float or None
        The literature's absolute C, in β = (I/C + HᵀH)⁻¹HᵀT. It replaces `ridge`.
    fit_intercept : bool
        Centre H and T.
    n_copies : int
        Also train the readout on this many distorted copies of each image. Only a kernel holds any.
    distortion : float
        The size of those distortions, as a share of half the image.
    precision : {"int8", "float32", "float64"}
        "int8" rounds activations to 7 bits and sums them exactly. "float64" is the textbook's.
    image_shape : (height, width[, channels]) or None
        The shape of flat rows, if they are not square. (channels, height, width) is understood too.
    class_weight : dict, "balanced" or None
    random_state : int, RandomState, Generator or None
    verbose : bool
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}
        Where to fit and predict. All but "cpu" need PyTorch: see docs/gpu.md.

    Attributes
    ----------
    layers_ : list
        The fitted layers. `W_` and `b_` are those of the last.
    beta_, intercept_ : ndarrays of shape (nodes, classes) and (classes,)
    ridge_, C_ : float
        The ridge in use, in both forms.
    ink_box_ : int or None
        If the training images were prepared like MNIST's, the side of the box that their ink fits.
        `lae predict` then prepares photos in the same way.
    centres_, gamma_
        Of "conv-kelm", as in `KernelELMClassifier`. It has no `W_` or `b_`.
    classes_, image_shape_, temperature_

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = ImageClassifier("rf-c2elm", n_hidden=500, random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.97
    True
    """

    def __init__(
        self,
        model: str = catalog.DEFAULT_MODEL,
        *,
        preset: str = "tuned",
        n_hidden: int | Sequence[int] | None = None,
        activation: str | None = None,
        gain: float | None = None,
        ae_ridge: float | None = None,
        layer_params: dict[str, Any] | Sequence[dict[str, Any]] | None = None,
        gamma: float | None = None,
        ridge: Ridge = "auto",
        C: float | None = None,
        R1: float | None = None,
        R2: float | None = None,
        R3: float | None = None,
        fit_intercept: bool = True,
        n_copies: int = 0,
        distortion: float = 0.05,
        precision: Precision = "int8",
        image_shape: tuple[int, ...] | None = None,
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
        verbose: bool = False,
        device: str = "cpu",
    ) -> None:
        self.model = model
        self.preset = preset
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.ae_ridge = ae_ridge
        self.layer_params = layer_params
        self.gamma = gamma
        self.ridge = ridge
        self.C = C
        self.R1 = R1
        self.R2 = R2
        self.R3 = R3
        self.fit_intercept = fit_intercept
        self.n_copies = n_copies
        self.distortion = distortion
        self.precision = precision
        self.image_shape = image_shape
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.device = device

    @property
    def _kernel(self) -> KernelRule | None:
        if not (isinstance(self.model, str) and self.model in catalog.KERNEL_MODELS):
            return None
        gamma = USUAL_GAMMA if self.gamma is None else self.gamma
        return KernelRule.of(self.n_hidden, gamma, getattr(self, "noise_", None))

    def _rule(self, sums: Sums) -> Rule:
        rule = super()._rule(sums)
        if self.preset != "paper":
            return rule
        if self.C is None and np.array_equal(self.ridge, "auto"):
            # The stored R3 was chosen with many rows a node. With few it would fit the noise.
            if not (self.R3 or self.n_copies) and 5 <= sums.n_rows < 5 * self._width:
                rule = rule._replace(ridge=_FEW_ROWS_RIDGES)
            else:
                rule = rule._replace(C=1 / (self.R3 or self.paper_ridge_))
        return rule._replace(fit_intercept=False)

    def checked_layers(self, n_rows: int = MAX_LEARNING_ROWS) -> list[Any]:
        built = super().checked_layers(n_rows)
        check_count("n_copies", self.n_copies, least=0)
        check_number("distortion", self.distortion, zero=True)
        if self.n_copies and np.ndim(self.ridge):
            raise ValueError(
                "with n_copies no row is truly held out: give one ridge, or 'evidence'"
            )
        return built

    def _new_layers(self, n_rows: int) -> list[Any]:
        check_choice("model", self.model, catalog.MODELS)
        self._check_preset()
        literal = self.preset == "paper"
        precision = "float64" if literal and self.precision == "int8" else self.precision
        n_dense = catalog.MODELS[self.model].n_dense
        widths, specs = self._widths(n_dense), catalog.layer_specs(self.model)
        if literal:
            check_count("n_hidden", widths[-1])
            specs = paper_preset.layer_specs(self.model, widths[-1], min(n_rows, MAX_LEARNING_ROWS))
        built = [
            catalog.layer_class(kind)(**settings, precision=precision) for kind, settings in specs
        ]
        shared = {name: getattr(self, name) for name in ("activation", "gain", "ae_ridge")}
        if self._kernel:
            if given := [name for name, value in shared.items() if value is not None]:
                raise ValueError(
                    f"{self.model} has no dense layer for {given[0]}: name a model that has, "
                    'such as "rf-c2elm"'
                )
            return _with_settings(built, self.layer_params)
        if self.gamma is not None:
            raise ValueError(f"{self.model} has no kernel for gamma")
        front, templates = built[:-n_dense], built[-n_dense:]
        dense = []
        for depth, n_hidden in enumerate(widths):
            template = templates[min(depth, len(templates) - 1)]
            settings = template.get_params()
            settings.update((k, v) for k, v in shared.items() if v is not None and k in settings)
            if ridge := self.R2 if depth else self.R1:
                settings["ae_ridge"] = ridge
            dense.append(type(template)(**{**settings, "n_hidden": n_hidden}))
        return _with_settings(front + dense, self.layer_params)

    def _check_preset(self) -> None:
        check_choice("preset", self.preset, catalog.PRESETS)
        if self.preset == "paper":
            check_choice('with preset="paper", model', self.model, catalog.PAPER_MODELS)
        kinds = [kind for kind, _ in catalog.MODELS[self.model].layers]
        n_autoencoding = sum("Autoencoder" in kind for kind in kinds)
        for depth, name in enumerate(("R1", "R2", "R3")):
            if (ridge := getattr(self, name)) is None:
                continue
            check_number(name, ridge)
            if self.preset != "paper":
                raise ValueError(f'{name} needs preset="paper": otherwise set ae_ridge, ridge or C')
            if n_autoencoding <= depth < 2:
                raise ValueError(
                    f"{self.model} has no auto-encoder for {name}: the readout's is R3"
                )
        if self.R3 is not None and (self.C is not None or not np.array_equal(self.ridge, "auto")):
            raise ValueError("R3 is the readout's ridge: give only one of R3, C and ridge")

    def _widths(self, n_dense: int) -> list[Any]:
        last: Any = catalog.MODELS[self.model].n_hidden if self.n_hidden is None else self.n_hidden
        if np.ndim(last) == 1 and np.size(last):
            return np.asarray(last).tolist()
        return [*[catalog.FIRST_LAYER_NODES] * (n_dense - 1), last]

    def _learn_from(self, examples: Examples) -> None:
        self.noise_ = catalog.tuned(self.model)["noise"]
        if self.preset == "paper":
            self.paper_ridge_ = paper_preset.nearest(self.model, self._width)["R3"]
        self.ink_box_ = None
        # A photo that is prepared like MNIST loses its brightness.
        may_prepare = getattr(self.layers_[0], "stretch_", True)
        if may_prepare and self.image_shape_ and with_channels(self.image_shape_)[2] == 1:
            some = some_rows(examples.X.codes, 64)
            self.ink_box_ = ink_box(some.reshape(-1, *self.image_shape_[:2]))

    def _passes(self) -> list[Any]:
        if not self.n_copies:
            return [None]
        shape = required_shape(self.image_shape_, self.n_features_in_)
        return [None, *(partial(copy_of, shape, self.distortion, n) for n in range(self.n_copies))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on tables: each row is standardised as an image
        return tags


def _with_settings(stack: list[Any], layer_params: Any) -> list[Any]:
    if isinstance(layer_params, dict):
        known = [layer.get_params() for layer in stack]
        if unknown := set(layer_params).difference(*known):
            raise ValueError(f"no layer of this model has the settings {sorted(unknown)}")
        layer_params = [{k: v for k, v in layer_params.items() if k in names} for names in known]
    if layer_params is None:
        return stack
    if len(layer_params) != len(stack):
        raise ValueError(
            f"layer_params needs {len(stack)} dicts, one a layer; got {layer_params!r}"
        )
    for layer, settings in zip(stack, layer_params, strict=True):
        # The paper's preset comes with a number of rectangles, which would override this.
        counted = {"n_fields": None} if "nodes_per_field" in settings else {}
        layer.set_params(**counted | settings)
    return stack


def make_model(name: str, **params: Any) -> ImageClassifier:
    """Build a named model. `params` are those of `ImageClassifier`, or of the model's layers."""
    check_choice("the model's name", name, catalog.MODELS)
    own = ImageClassifier().get_params()
    if for_layers := {key: params.pop(key) for key in list(params) if key not in own}:
        if "layer_params" in params:
            raise ValueError(f"with layer_params, put {sorted(for_layers)} in it too")
        params["layer_params"] = for_layers
    model = ImageClassifier(name, **params)
    model._new_layers(MAX_LEARNING_ROWS)  # so that a misspelt setting is refused here
    return model
