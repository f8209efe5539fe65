"""Choose among the ways to read a line's pieces."""

import numpy as np


def best_path(
    starts: np.ndarray, stops: np.ndarray, scores: np.ndarray, is_character: np.ndarray
) -> tuple[list[int], float]:
    """The candidates, sorted by start, that cover every piece once with the greatest total.

    It comes with its lead over the best path that has an odd number of characters more or fewer.
    """
    stop = stops.max()
    # For each place, a path with an even number of characters and one with an odd number.
    best, last = np.full((stop + 1, 2), -np.inf), np.zeros((stop + 1, 2), int)
    best[0, 0] = 0
    flips = is_character.astype(int).tolist()
    for index, (start, end, score) in enumerate(zip(starts, stops, scores, strict=True)):
        for before in 0, 1:
            if (total := best[start, before] + score) > best[end, after := before ^ flips[index]]:
                best[end, after], last[end, after] = total, index
    path, parity = [], int(best[-1].argmax())
    while stop:
        path.append(index := int(last[stop, parity]))
        stop, parity = starts[index], parity ^ flips[index]
    return path[::-1], float(np.ptp(best[-1]))
