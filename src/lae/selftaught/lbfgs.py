"""Preconditioned L-BFGS.

SciPy's L-BFGS-B takes no preconditioner, cannot carry its curvature over to a larger sample, and
spends as long on its own float64 algebra as one evaluation on a sample takes.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


class LBFGS:
    def __init__(self, precondition: Callable[[np.ndarray], np.ndarray], memory: int = 20) -> None:
        self.precondition = precondition  # multiplies by a guess at the inverse Hessian
        self.pairs: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=memory)
        self.scale = 1.0

    def iterate(self, objective: Objective, x: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """Yield (x, cost) after each step, until no step lowers the cost."""
        cost, gradient = objective(x)
        while True:
            step = self._direction(gradient)
            slope = float(step @ gradient)
            for _ in range(20):
                new_cost, new_gradient = objective(x + step)
                if new_cost < cost + 1e-4 * min(slope, 0):  # Armijo's condition; NaN fails it
                    break
                step *= 0.3
                slope *= 0.3
            else:
                return
            self._remember(step, new_gradient - gradient)
            x, cost, gradient = x + step, new_cost, new_gradient
            yield x, cost

    def _remember(self, step: np.ndarray, change: np.ndarray) -> None:
        curvature = float(step @ change)
        if curvature > 1e-30 and (size := float(change @ self.precondition(change))) > 0:
            self.pairs.append((step, change, curvature))
            self.scale = curvature / size

    def _direction(self, gradient: np.ndarray) -> np.ndarray:
        """The two-loop recursion."""
        direction, shares = -gradient, []
        for step, change, curvature in reversed(self.pairs):
            shares.append(float(step @ direction) / curvature)
            direction -= shares[-1] * change
        direction = self.scale * self.precondition(direction)
        for (step, change, curvature), share in zip(self.pairs, reversed(shares), strict=True):
            direction += (share - float(change @ direction) / curvature) * step
        return direction
