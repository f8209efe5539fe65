"""Receptive fields: random rectangles, and the columns that fall inside them."""

from typing import Any

import numpy as np


def check_area(area: Any) -> None:
    if np.shape(area) != (2,) or not 0 < area[0] <= area[1] <= 1:
        raise ValueError(f"field_area must be (least, most) within (0, 1]; got {area!r}")


def draw_rectangles(rng: np.random.Generator, count: int, area: tuple[float, float]) -> np.ndarray:
    """Rows of (top, left, bottom, right) in the unit square, at most 3 times as long as wide."""
    areas = np.exp(rng.uniform(np.log(area[0]), np.log(area[1]), count))
    aspects = np.exp(rng.uniform(-1, 1, count) * np.log(3))
    heights = np.clip(np.sqrt(areas * aspects), areas, 1)
    sizes = np.column_stack([heights, areas / heights])
    corners = rng.random((count, 2)) * (1 - sizes)
    return np.hstack([corners, corners + sizes])


def centres(rectangles: np.ndarray) -> np.ndarray:
    return (rectangles[:, :2] + rectangles[:, 2:]) / 2


def areas(rectangles: np.ndarray) -> np.ndarray:
    return np.prod(rectangles[:, 2:] - rectangles[:, :2], axis=1)


def columns_inside(rectangles: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A (columns, rectangles) mask. A rectangle that holds no column takes the nearest."""
    y, x = positions[:, :1], positions[:, 1:]
    top, left, bottom, right = rectangles.T
    inside = (top <= y) & (y <= bottom) & (left <= x) & (x <= right)
    empty = ~inside.any(axis=0)
    distances = np.linalg.norm(positions[:, None] - centres(rectangles[empty]), axis=2)
    inside[:, empty] = distances == distances.min(axis=0)
    return inside


def share_out(total: int, shares: np.ndarray) -> np.ndarray:
    """Whole numbers that sum to `total`, each within one of its proportional share."""
    edges = np.rint(np.cumsum(shares) / np.sum(shares) * total).astype(int)
    return np.diff(edges, prepend=0)
