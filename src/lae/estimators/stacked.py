"""A classifier from the user's own choice of layers."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from lae.estimators.classifier import NetworkClassifier
from lae.ridge.readout import Ridge


class StackedClassifier(NetworkClassifier):
    """Classify with your own sequence of layers, and a ridge readout.

    Unlike a `Pipeline`, it streams rows through the layers in tiles, so the activations are never
    held whole.

    Parameters
    ----------
    layers : sequence of transformers, default=()
        lae's layers, or any others with dense output. One without a seed takes it from
        `random_state`. With none, the model is the readout alone.
    ridge : "auto", "evidence", float or list of floats, default="auto"
        The readout's ridge, relative to the mean diagonal of HᵀH. "auto" follows the ratio of nodes
        to rows, "evidence" maximises the marginal likelihood, and a list is chosen from by
        leave-one-out error.
    C : float or None, default=None
        The literature's absolute C, in β = (I/C + HᵀH)⁻¹HᵀT. It replaces `ridge`.
    fit_intercept : bool, default=True
        Whether the readout has an intercept.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label. "balanced" makes all classes count equally.
    image_shape : (height, width[, channels]) or None, default=None
        The shape of flat rows, if they are not square.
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
    beta_ : ndarray of shape (nodes, classes)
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

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> layers = [lae.LocalAutoencoderLayer(300), lae.RandomLayer(500, scaling="centre")]
    >>> lae.StackedClassifier(layers, random_state=0).fit(X, y).score(X_test, y_test) > 0.96
    True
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
