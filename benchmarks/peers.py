"""The other ELM packages as contenders."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from benchmarks.contender import Contender, Predict

_RIDGES = 0.1, 10, 300


def _relu(z: np.ndarray) -> np.ndarray:
    return np.maximum(z, 0, out=z)


def standardised(X: np.ndarray, X_test: np.ndarray) -> tuple[np.ndarray, ...]:
    """A table's columns or each image, in float32."""
    if X.ndim == 2:
        return tuple(((part - X.mean(0)) / X.std(0)).astype(np.float32) for part in (X, X_test))
    parts = tuple(part.reshape(len(part), -1).astype(np.float32) for part in (X, X_test))
    for part in parts:
        part -= part.mean(axis=1, keepdims=True)
        part /= np.sqrt(np.vecdot(part, part) / part.shape[1])[:, None]
    return parts


@dataclass(frozen=True)
class Peer(Contender):
    nodes: int
    relu: bool = True  # or else its usual activation
    gain: float = 1.0  # the size of a node's input
    ridge: float = 1.0  # absolute

    trials: ClassVar = {"relu": (False, True), "gain": (0.5, 1, 2), "ridge": _RIDGES}

    @property
    def size(self) -> str:
        return f"K = {self.nodes}"

    def prepared(self, X: np.ndarray, X_test: np.ndarray) -> tuple[np.ndarray, ...]:
        return standardised(X, X_test)

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        if y.dtype.kind == "f":
            model = self.regressor(X, y[:, None].astype(np.float32), seed)
            return lambda X: model.predict(X).ravel()
        model = self.regressor(X, np.eye(y.max() + 1, dtype=np.float32)[y], seed)
        return lambda X: model.predict(X).reshape(len(X), -1).argmax(axis=1)

    def regressor(self, X: np.ndarray, T: np.ndarray, seed: int) -> Any:
        raise NotImplementedError


class Hpelm(Peer):
    name = "hpelm"

    def regressor(self, X: np.ndarray, T: np.ndarray, seed: int) -> Any:
        import hpelm

        rng, width = np.random.default_rng(seed), X.shape[1]
        model = hpelm.ELM(width, T.shape[1], batch=4000, precision="single", norm=self.ridge)
        W = rng.standard_normal((width, self.nodes), np.float32) * (self.gain / width**0.5)
        model.add_neurons(self.nodes, "sigm", W, self.gain * rng.standard_normal(self.nodes))
        if self.relu:  # its table of activations has none, and is slower without
            model.nnet.func["sigm"] = lambda X, W, b: _relu(X @ W + b)
        model.train(X, T)
        return model


class ScikitElm(Peer):
    name = "scikit-elm"

    def regressor(self, X: np.ndarray, T: np.ndarray, seed: int) -> Any:
        from skelm import ELMRegressor

        scale = self.gain * (self.nodes / X.shape[1]) ** 0.5  # its weights have variance 1 / K
        return ELMRegressor(
            self.ridge / scale**2 if self.relu else self.ridge,
            batch_size=10_000,
            n_neurons=self.nodes,
            ufunc=_relu if self.relu else lambda z: 1 / (1 + np.exp(z * scale + 1)),
            random_state=seed,
        ).fit(X, T.squeeze())


class Pyrcn(Peer):
    name = "PyRCN"

    def regressor(self, X: np.ndarray, T: np.ndarray, seed: int) -> Any:
        from pyrcn.extreme_learning_machine import ELMRegressor

        return ELMRegressor(
            hidden_layer_size=self.nodes,
            input_activation="relu" if self.relu else "logistic",
            alpha=self.ridge,
            input_scaling=self.gain * (3 / X.shape[1]) ** 0.5,
            bias_scaling=1.7 * self.gain,
            random_state=seed,
        ).fit(X, T)


class RbfSampler(Peer):
    """scikit-learn's random Fourier features, with a ridge. Its activation is the cosine."""

    name = "RBFSampler"
    trials: ClassVar = {"gain": (0.35, 0.5, 0.7, 1, 1.4, 2), "ridge": _RIDGES}

    def regressor(self, X: np.ndarray, T: np.ndarray, seed: int) -> Any:
        gamma = self.gain**2 / 2 / X.shape[1]
        sampler = RBFSampler(gamma=gamma, n_components=self.nodes, random_state=seed)
        return make_pipeline(sampler, Ridge(2 * self.ridge / self.nodes, copy_X=False)).fit(X, T)
