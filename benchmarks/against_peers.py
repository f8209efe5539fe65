"""lae beside the other ELM packages, at equal numbers of nodes K."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks import inputs
from benchmarks.measuring import Row, alone, median_seconds
from benchmarks.ours import ImageModel, TableModel
from benchmarks.peers import Hpelm, Peer, Pyrcn, RbfSampler, ScikitElm
from benchmarks.tasks import fit, tuned
from lae.backends.integer import quickest_product
from lae.study.machine import machine
from lae.support.parallel import parallel_map, thread_count

QUICK_PEERS = Hpelm, ScikitElm, RbfSampler


@cache
def _tuned_on_mnist(kind: type[Peer]) -> Peer:
    return alone(tuned, kind(1000), inputs.MNIST)


def _peers(nodes: int, kinds: tuple[type[Peer], ...] = QUICK_PEERS) -> list[Peer]:
    return [replace(_tuned_on_mnist(kind), nodes=nodes) for kind in kinds]


def mnist() -> Iterator[Row]:
    for nodes, n_seeds in {500: 3, 1000: 3, 4000: 3, 6000: 1}.items():
        # PyRCN is by far the slowest, and needs over 5 GB from K = 4000.
        peers = _peers(nodes) + _peers(nodes, (Pyrcn,) * (nodes < 4000))
        for seed in range(n_seeds):
            for each in ImageModel("elm", nodes), *peers, ImageModel("rf-c2elm", nodes):
                yield alone(fit, each, inputs.MNIST, seed, not seed)
    for seed in range(3):
        yield alone(fit, ImageModel("rf-c2elm", 1500), inputs.MNIST, seed)


def other_images() -> Iterator[Row]:
    sizes = {inputs.FASHION: 1777, inputs.DIGITS: 777}
    sizes |= dict.fromkeys([inputs.ENLARGED, inputs.POSES, inputs.FLOATS], 1500)
    for data, nodes in sizes.items():
        for each in ImageModel("elm", nodes), *_peers(nodes):
            yield alone(fit, each, data)


def tables() -> Iterator[Row]:
    for data in *inputs.tables(200), *inputs.tables(5000):
        for each in TableModel(500), *(alone(tuned, kind(500), data) for kind in QUICK_PEERS):
            yield alone(fit, each, data)


def peak() -> Iterator[Row]:
    """Billions of operations a second, in products that fit in cache."""
    row = {**machine(), "threads": thread_count()}
    for name, types, multiply in ("int8", "Bb", quickest_product), ("float32", "ff", np.matmul):
        a, b = np.ones((1024, 4096), types[0]), np.ones((4096, 512), types[1])
        work = partial(parallel_map, partial(multiply, a), [b] * 8)
        row[name] = round(8 * 2 * a.size * 512 / min(median_seconds(work) for _ in range(3)) / 1e9)
    yield row
