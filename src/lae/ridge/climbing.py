"""A local search on a grid of two settings."""

from collections.abc import Callable

Point = tuple[int, int]


def climb(moves: list[Point], is_taken: Callable[[Point], bool]) -> None:
    """Offer the moves until none is taken. The one that was last taken is offered first."""
    while move := next(filter(is_taken, moves), None):
        moves.sort(key=move.__ne__)
