"""Turn a readout's scores into probabilities with one temperature."""

import numpy as np
from scipy.optimize import minimize_scalar


def fit_temperature(scores: np.ndarray, one_hot: np.ndarray, weights: np.ndarray) -> float:
    """The T for which softmax(scores / T) best predicts rows that the scores have not seen."""
    # Platt's smoothing: without it, rows that are all right would claim certainty.
    doubt = 1 / (len(scores) + 2)
    wanted = (1 - doubt) * one_hot + doubt / one_hot.shape[1]
    margins = scores - scores.max(axis=1, keepdims=True)
    share = weights / weights.sum()
    wanted_margin = np.einsum("n,nm,nm->", share, wanted, margins)
    by_class = np.ascontiguousarray(margins.T, dtype=np.float32)

    def cross_entropy(log_temperature: float) -> float:
        sharpness = float(np.exp(-log_temperature))
        return share @ np.log(np.exp(sharpness * by_class).sum(axis=0)) - sharpness * wanted_margin

    best = minimize_scalar(cross_entropy, bounds=(-7, 3), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
