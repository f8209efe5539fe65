"""Fits on a local Dask cluster of two one-thread workers, beside a local fit and scikit-elm's."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import psutil
from sklearn.base import clone

import lae
from benchmarks.measuring import Row, seconds_of
from benchmarks.peers import standardised

_PEER_SETTINGS = {"alpha": 1.0, "ufunc": "relu"}  # neither moves its time


@contextmanager
def _cluster() -> Iterator[Any]:
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        yield client


def _sent_mb(client: Any) -> float:
    """By a worker on average, to the other and to the client."""
    totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return float(np.mean(list(totals.values()))) / 1e6


def dask_fits() -> Iterator[Row]:
    import dask.array as da

    X, y, X_test, y_test = lae.load_dataset("mnist")
    with _cluster() as client:
        for name, nodes in ("elm", 1000), ("elm", 4000), ("conv-kelm", None):
            model = lae.make_model(name, n_hidden=nodes, random_state=0)
            lazy = client.persist([da.from_array(X, (10_000, -1, -1)), da.from_array(y, 10_000)])
            clone(model).fit(*lazy)
            sent = _sent_mb(client)
            local, spread = clone(model), clone(model)
            times = [(seconds_of(local.fit, X, y), seconds_of(spread.fit, *lazy)) for _ in range(3)]
            yield {
                "model": f"{name}, {nodes or 'default'}",
                **dict(zip(("local (s)", "Dask (s)"), np.median(times, axis=0), strict=True)),
                "same bits": bool(np.array_equal(local.beta_, spread.beta_)),
                "error": 100 - 100 * spread.score(X_test, y_test),
                "sent by a worker (MB)": (_sent_mb(client) - sent) / 3,
            }


def dask_peer() -> Iterator[Row]:
    """Both read the same Parquet files, which is the only input that scikit-elm's takes."""
    import dask.array as da
    import dask.dataframe as dd
    from skelm import LargeELMRegressor

    X, y, X_test, _ = lae.load_dataset("mnist")
    X, _ = standardised(X, X_test)
    with _cluster() as client, tempfile.TemporaryDirectory() as folder:

        class OnOurCluster(LargeELMRegressor):
            """It would start four workers of its own, in a folder of its author's."""

            def _setup_dask_client(self) -> None:
                weights = [layer.projection_.components_ for layer in self.hidden_layers_]
                self.client_ = client
                self.W_ = client.persist([da.from_array(W, self.bsize_) for W in weights])

            def __del__(self) -> None:
                pass

            def _solve(self, HH: Any, HY: Any) -> Any:  # Dask has dropped its `sym_pos`
                HH, HY = da.compute(HH, HY)
                return da.asarray(np.linalg.solve(HH + self.alpha * np.eye(len(HH)), HY))

        files = {name: [f"{folder}/{name}{k}.parquet" for k in range(6)] for name in "XT"}
        for name, values in {"X": X, "T": np.eye(10, dtype=np.float32)[y]}.items():
            for file, block in zip(files[name], np.split(values, 6), strict=True):
                pd.DataFrame(block).add_prefix("c").to_parquet(file)

        def ours(nodes: int) -> None:
            X, T = (dd.read_parquet(files[k]).to_dask_array(lengths=([10_000] * 6)) for k in "XT")
            lae.make_model("elm", n_hidden=nodes, random_state=0).fit(X, T.argmax(axis=1))

        def theirs(nodes: int, batch: int) -> None:
            peer = OnOurCluster(n_neurons=nodes, batch_size=batch, random_state=0, **_PEER_SETTINGS)
            peer.fit(files["X"], files["T"])

        ours(100), theirs(100, 5000)
        for nodes in 1000, 4000:
            best = min(seconds_of(theirs, nodes, batch) for batch in (2001, 5000))
            yield {"nodes": nodes, "lae (s)": seconds_of(ours, nodes), "scikit-elm (s)": best}


def _shifted(block: np.ndarray, X: np.ndarray, block_id: tuple[int, ...]) -> np.ndarray:
    """MNIST moved by up to four pixels and dimmed, differently for each block."""
    index = block_id[0]
    moved = np.roll(X, (index % 5 - 2, index // 5 % 5 - 2), (1, 2))
    return moved - moved // 255 * np.uint8(index)


@contextmanager
def _peaks_mb(pids: list[int]) -> Iterator[np.ndarray]:
    peaks, done = np.zeros(len(pids)), threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            np.maximum(peaks, [psutil.Process(p).memory_info().rss / 1e6 for p in pids], out=peaks)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def dask_rows() -> Iterator[Row]:
    """Up to six million rows, made lazily in blocks of 60,000."""
    import dask
    import dask.array as da

    X, y, X_test, y_test = lae.load_dataset("mnist")
    with _cluster() as client:
        images = dask.delayed(client.scatter(X, broadcast=True))
        for count in 10, 100:
            labels = da.tile(da.from_array(y), count)
            shape = {"new_axis": [1, 2], "chunks": X.shape, "meta": X[:0]}
            lazy = labels.map_blocks(_shifted, images, **shape)
            model, sent = lae.make_model("elm", random_state=0), _sent_mb(client)
            with _peaks_mb([os.getpid(), *client.run(os.getpid).values()]) as peaks:
                seconds = seconds_of(model.fit, lazy, labels)
            yield {
                "rows": len(lazy),
                "seconds": seconds,
                "client (MB)": peaks[0],
                "worker (MB)": peaks[1:].max(),
                "sent by a worker (MB)": _sent_mb(client) - sent,
                "error": 100 - 100 * model.score(X_test, y_test),
            }
