"""A convolution's filters, from an ELM auto-encoder on whitened patches."""

import numpy as np

from lae.layers.autoencode import Autoencoder
from lae.steps.dense import Scaling
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host

_SURPLUS = 6  # nodes for each filter of pictures, which are too few to be left to chance


def learn_filters(
    patches: np.ndarray,
    n_filters: int,
    whitening_floor: float,
    ae_ridge: float,
    are_pictures: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """Of shape (values in a patch, n_filters). Those of pictures ignore a patch's brightness."""
    centred = patches - patches.mean(axis=0)
    if are_pictures:
        centred -= centred.mean(axis=1, keepdims=True)
    covariance = centred.T @ centred / len(centred)
    variances, axes = np.linalg.eigh(covariance)
    floor = whitening_floor * variances.mean() or 1
    whiten = axes / np.sqrt(np.maximum(variances, 0) + floor) @ axes.T
    white = centred @ whiten
    autoencoder = Autoencoder(
        Scaling(per_row=False),
        float(white.std()) or 1,
        ae_ridge,
        gain=1,
        orthogonal=False,
        precision="float64" if patches.dtype == np.float64 else "float32",
        activation="relu",
        threshold=1.5,  # nodes that seldom fire decode to distinct shapes
    )
    n_nodes = n_filters * (_SURPLUS if are_pictures else 1)
    filters = whiten @ autoencoder.weights(Scaled(white), np.arange(len(white)), n_nodes, rng)[0]
    if are_pictures:
        filters = filters[
            :, np.array(most_typical(on_host(filters.T @ covariance @ filters), n_filters))
        ]
    return filters.astype(patches.dtype)


def most_typical(covariance: np.ndarray, count: int) -> list[int]:
    """Those variables, chosen one by one, that leave each of the others closest to one of them."""
    variances = covariance.diagonal().astype(np.float64).clip(1e-100)
    likeness = np.square(covariance, dtype=np.float64) / variances / variances[:, None]
    chosen: list[int] = []
    closest = np.zeros(len(likeness))
    for _ in range(count):
        gains = np.maximum(likeness, closest).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        closest = np.maximum(closest, likeness[chosen[-1]])
    return chosen
