"""A 64-bit key for each row, by which equal rows are recognised without being kept."""

from functools import lru_cache
from math import prod

import numpy as np

from lae.support.arrays import operation

_CHUNK_BYTES = 2**18  # stays in cache


def _mixed(words: np.ndarray) -> np.ndarray:
    """SplitMix64's output function (Steele, Lea and Flood 2014)."""
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> 31


@lru_cache(maxsize=8)
def _multipliers(count: int) -> np.ndarray:
    return _mixed(np.arange(1, count + 1, dtype=np.uint64)) | 1


def row_keys(rows: np.ndarray) -> np.ndarray:
    """Equal rows of one type have equal keys. Saved models hold keys, so this must not change."""
    rows = rows.reshape(len(rows), prod(rows.shape[1:]))
    return _mixed(word_sums(rows, _multipliers(-(-rows.shape[1] * rows.itemsize // 8))))


@operation
def word_sums(rows: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    """Of each row's 64-bit words, each times its multiplier. The result is on the host."""
    n_words = len(multipliers)
    n_together = max(1, _CHUNK_BYTES // (8 * n_words))
    keys = np.empty(len(rows), np.uint64)
    for start in range(0, len(rows), n_together):
        chunk = rows[start : start + n_together]
        words = np.zeros((len(chunk), n_words), "<u8")
        values = words.view(rows.dtype.newbyteorder("<"))[:, : rows.shape[1]]
        values[:] = chunk + 0 if rows.dtype.kind == "f" else chunk  # −0 becomes 0
        words ^= words >> 32  # a product carries low bits up, but no high bits down
        keys[start : start + n_together] = np.einsum("nw,w->n", words, multipliers)
    return keys


def grouped(major: np.ndarray, minor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct pair first occurs, in sorted order, and each pair's place among those."""
    order, groups = np.lexsort((minor, major)), np.empty(len(major), int)
    major, minor, is_new = major[order], minor[order], np.ones(len(order), bool)
    is_new[1:] = (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])
    groups[order] = is_new.cumsum() - 1
    return order[is_new], groups


def uniform_draws(keys: np.ndarray, stream: int, count: int) -> np.ndarray:
    """For each key, `count` numbers between 0 and 1 that depend only on it and the stream."""
    words = _mixed(keys[:, None] + _multipliers((stream + 1) * count)[-count:])
    return ((words >> 12) + 0.5) / 2.0**52
