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
    """Classify images with one of the named models.

    A model is a few layers with tuned settings, and a readout that is solved in closed form.
    `make_model` builds the same, and also takes the layers' settings by name.

    Parameters
    ----------
    model : str, default="conv-kelm"
        A key of `lae.MODELS`. "conv-kelm" is the most accurate, and "rf-c2elm" is the paper's
        proposal.
    preset : {"tuned", "paper"}, default="tuned"
        "paper" follows the text of the paper to the letter, for the models in it: uniform weights,
        no scaling of W, no intercepts, no rounding ("int8" becomes "float64") and absolute ridges.
    n_hidden : int, tuple of ints or None, default=None
        The nodes of the last layer, or of each dense layer in turn. None is 1000, or 4000 for
        "conv-lae". A multilayer model given one number has 700 nodes in its first layer. For
        "conv-kelm" it is the number of rows to keep, at least one a class, and None follows how
        many are hard.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"} or None, default=None
        Of every dense layer, in place of the model's own. "conv-kelm" has none, and refuses this
        and the next two.
    gain : float or None, default=None
        The standard deviation of a node's input in every dense layer, in place of the tuned one.
    ae_ridge : float or None, default=None
        The ridge of every dense layer's auto-encoders, in place of the tuned one.
    layer_params : dict, list of dicts or None, default=None
        Any other settings of the layers: one dict for every layer that has them, or a dict a layer.
    gamma : float or None, default=None
        For "conv-kelm": the kernel is exp(−gamma ‖z − z′‖² / s), where s is the features' mean
        squared distance from their mean. None is 0.3.
    ridge : "auto", "evidence", float or list of floats, default="auto"
        The readout's ridge, relative to the mean diagonal of HᵀH. "auto" follows the ratio of nodes
        to rows, "evidence" maximises the marginal likelihood, and a list is chosen from by
        leave-one-out error.
    C : float or None, default=None
        The literature's absolute C, in β = (I/C + HᵀH)⁻¹HᵀT. It replaces `ridge`.
    R1 : float or None, default=None
        With preset="paper", the absolute ridge of the first layer's auto-encoders. None takes one
        that was chosen on held-out rows of MNIST, in proportion to the number of rows.
    R2 : float or None, default=None
        The same for the second layer.
    R3 : float or None, default=None
        With preset="paper", the readout's absolute ridge. None takes one that was chosen on MNIST
        or, with fewer than 5 rows a node, chooses by leave-one-out error.
    fit_intercept : bool, default=True
        Whether the readout has an intercept.
    n_copies : int, default=0
        Also train the readout on this many distorted copies of each image.
    distortion : float, default=0.05
        The size of those distortions, as a share of half the image.
    precision : {"int8", "float32", "float64"}, default="int8"
        "int8" rounds activations to 7 bits and sums them exactly. "float64" is the textbook's.
    image_shape : (height, width[, channels]) or None, default=None
        The shape of flat rows, if they are not square. (channels, height, width) is understood too.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label. "balanced" makes all classes count equally.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities.
    layers_ : list
        The fitted layers.
    beta_ : ndarray of shape (nodes or kept rows, classes)
        The output weights.
    intercept_ : ndarray of shape (classes,)
    ridge_ : float
        The relative ridge in use.
    C_ : float
        The same, as the literature's C.
    temperature_ : float
        The probabilities are softmax(scores / temperature).
    can_learn : bool
        Whether rows can be added. False if it was saved frozen.
    image_shape_ : tuple or None
        Of the training images, with the channels last.
    ink_box_ : int or None
        If the training images were like MNIST's, the side of the box that their ink fits. `lae
        predict` then prepares photos in the same way.
    W_ : ndarray of shape (features, nodes)
        The last layer's input weights. "conv-kelm" has none.
    b_ : ndarray of shape (nodes,)
        Its biases, likewise.
    centres_ : ndarray of shape (kept rows, features)
        For "conv-kelm": the features of the kept rows.
    gamma_ : float
        For "conv-kelm": the factor of ‖z − z′‖² in the kernel.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> model = lae.ImageClassifier(random_state=0).fit(X, y)
    >>> model.score(X_test, y_test) > 0.98
    True
    >>> model.predict_proba(X_test).shape
    (359, 10)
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
    """Build one of the named image models.

    Parameters
    ----------
    name : str
        "conv-kelm" is the most accurate. "conv-lae" has a linear readout, which suits long streams.
        The paper has "elm", "elm-ae", "c2elm", "rf-c2elm", "ml-elm", "ml-c2elm", "ml-rf-c2elm" and
        "rf-elm", and "rf-elm-ae" completes its ablation.
    **params
        Parameters of `ImageClassifier`, or of the model's layers. A misspelt one is refused.

    Returns
    -------
    ImageClassifier
        Not yet fitted.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> model = lae.make_model("rf-c2elm", n_hidden=500, n_fields=10, random_state=0)
    >>> model.fit(X, y).score(X_test, y_test) > 0.97
    True
    """
    check_choice("the model's name", name, catalog.MODELS)
    own = ImageClassifier().get_params()
    if for_layers := {key: params.pop(key) for key in list(params) if key not in own}:
        if "layer_params" in params:
            raise ValueError(f"with layer_params, put {sorted(for_layers)} in it too")
        params["layer_params"] = for_layers
    model = ImageClassifier(name, **params)
    model._new_layers(MAX_LEARNING_ROWS)  # so that a misspelt setting is refused here
    return model
