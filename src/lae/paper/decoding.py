"""Choose among the ways to read a line's pieces."""

import numpy as np


def best_path(starts: np.ndarray, stops: np.ndarray, scores: np.ndarray) -> list[int]:
    """The candidates, sorted by start, that cover every piece once with the greatest total."""
    best, last = np.full(stops.max() + 1, -np.inf), np.zeros(stops.max() + 1, int)
    best[0] = 0
    for index, (start, stop, score) in enumerate(zip(starts, stops, scores, strict=True)):
        if best[start] + score > best[stop]:
            best[stop], last[stop] = best[start] + score, index
    path = [int(last[-1])]
    while starts[path[-1]]:
        path.append(int(last[starts[path[-1]]]))
    return path[::-1]
