"""Each peer as a scikit-learn estimator, with the same three settings.

`gain` is the size of a pre-activation for standardised inputs, and `alpha` the absolute ridge.
"""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

ACTIVATIONS = {
    "hpelm": ["sigm", "relu"],
    "scikit-elm": ["sigm", "relu"],
    "pyrcn": ["logistic", "relu"],
    "rbf-sampler": ["cos"],
}


def _relu(z: np.ndarray) -> np.ndarray:
    return np.maximum(z, 0, out=z)


class Peer(BaseEstimator):
    def __init__(
        self,
        name="hpelm",
        nodes=1000,
        activation="relu",
        gain=1.0,
        alpha=1.0,
        regression=False,
        random_state=0,
    ):
        self.name, self.nodes, self.activation = name, nodes, activation
        self.gain, self.alpha, self.regression = gain, alpha, regression
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Peer":
        T = (
            y[:, None].astype(np.float32)
            if self.regression
            else np.eye(y.max() + 1, dtype=np.float32)[y]
        )
        self.model_ = getattr(self, "_" + self.name.replace("-", "_"))(X, T)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        scores = self.model_.predict(X).reshape(len(X), -1)
        return scores[:, 0] if self.regression else scores.argmax(axis=1)

    def score(self, X: np.ndarray, y: np.ndarray) -> float:
        return float(np.mean(self.predict(X) == y))

    def _hpelm(self, X: np.ndarray, T: np.ndarray) -> Any:
        import hpelm

        rng = np.random.default_rng(self.random_state)
        model = hpelm.ELM(X.shape[1], T.shape[1], batch=4000, precision="single", norm=self.alpha)
        W = rng.standard_normal((X.shape[1], self.nodes), np.float32) * (
            self.gain / X.shape[1] ** 0.5
        )
        model.add_neurons(self.nodes, "sigm", W, self.gain * rng.standard_normal(self.nodes))
        if self.activation == "relu":  # it has none of its own
            model.nnet.func["sigm"] = lambda X, W, b: _relu(X @ W + b)
        model.train(X, T)
        return model

    def _scikit_elm(self, X: np.ndarray, T: np.ndarray) -> Any:
        import skelm

        scale = np.float32(
            self.gain * (self.nodes / X.shape[1]) ** 0.5
        )  # its weights have variance 1 / K
        function = _relu if self.activation == "relu" else lambda z: 1 / (1 + np.exp(z * scale + 1))
        alpha = self.alpha / float(scale) ** 2 if self.activation == "relu" else self.alpha
        model = skelm.ELMRegressor(
            alpha,
            batch_size=10_000,
            n_neurons=self.nodes,
            ufunc=function,
            random_state=self.random_state,
        )
        return model.fit(X, T.squeeze())

    def _pyrcn(self, X: np.ndarray, T: np.ndarray) -> Any:
        from pyrcn.extreme_learning_machine import ELMRegressor

        return ELMRegressor(
            hidden_layer_size=self.nodes,
            input_activation=self.activation,
            alpha=self.alpha,
            input_scaling=self.gain * (3 / X.shape[1]) ** 0.5,
            bias_scaling=1.7 * self.gain,
            random_state=self.random_state,
        ).fit(X, T)

    def _rbf_sampler(self, X: np.ndarray, T: np.ndarray) -> Any:
        from sklearn.kernel_approximation import RBFSampler
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline

        # Ridge on one-hot targets is RidgeClassifier, and serves the regression cases too.
        sampler = RBFSampler(
            gamma=self.gain**2 / 2 / X.shape[1],
            n_components=self.nodes,
            random_state=self.random_state,
        )
        return make_pipeline(sampler, Ridge(2 * self.alpha / self.nodes, copy_X=False)).fit(X, T)
