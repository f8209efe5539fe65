"""The comparisons. Each suite returns its measurements, which `report.py` turns into a table."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

import lae
from benchmarks.cluster import dask_fits, dask_peer, dask_rows
from benchmarks.growing import new_class, update_command
from benchmarks.measuring import Row, measure
from benchmarks.peers import ACTIVATIONS
from benchmarks.race import fashion, many_rows, odd_tasks, race
from benchmarks.real_tables import real_tables
from lae.data import idx, named

PEERS = list(ACTIVATIONS)
QUICK_PEERS = ["scikit-elm", "rbf-sampler"]  # the two that lead at MNIST's sizes
TUNED_ELM = "tuned elm"  # its settings are chosen as the peers' are
SEEDS = range(3)


@cache
def settings(who: str, data: str = "held-out", nodes: int = 1000) -> dict[str, Any]:
    if who not in (*PEERS, TUNED_ELM):
        return {}
    return measure("choose_settings", who=who, data=data, nodes=nodes)["settings"]


def fits(contenders: list[str], data: str, nodes: int, **options: Any) -> Iterator[Row]:
    for who in contenders:
        yield measure("fit", who=who, data=data, nodes=nodes, **settings(who), **options)


def mnist() -> Iterator[Row]:
    yield measure("peak_rates")
    for nodes in 500, 1000, 4000, 6000:
        # PyRCN is by far the slowest, and needs over 5 GB from K = 4000.
        peers = [peer for peer in PEERS if peer != "pyrcn" or nodes < 4000]
        contenders = ["elm", TUNED_ELM, *peers, "rf-c2elm", "c2elm"]
        for seed in SEEDS if nodes < 4000 else [0]:  # few nodes: errors vary most, at least cost
            yield from fits(contenders, "mnist", nodes, predict=not seed, random_state=seed)
    yield from fits(["rf-c2elm"], "mnist", 1250)
    yield measure("stream", who="elm", data="mnist", nodes=4000)
    for who in "elm", "rbf-sampler":
        yield measure("choose_ridge", who=who, data="mnist", nodes=4000, **settings(who))
    yield from fits(["elm"], "600k", 1000)
    yield from fits(["elm"], "mnist", 4000, kernel=False)


def huge() -> Iterator[Row]:
    yield from fits([TUNED_ELM, "rbf-sampler"], "mnist", 15_000)


def untuned() -> Iterator[Row]:
    for data, nodes in (
        ("fashion-mnist", 1777),
        ("digits", 777),
        ("64x64", 1500),
        ("47-classes", 1500),
        ("float", 1500),
    ):
        yield from fits(["elm", *QUICK_PEERS], data, nodes)


def tables() -> Iterator[Row]:
    for kind, n_rows in product(("classes", "targets"), (200, 500, 1000, 5000)):
        data = f"{kind}-{n_rows}"
        yield measure("fit", who="lae", data=data, nodes=500)
        yield measure(
            "fit", who="lae, given its ridge", data=data, nodes=500, ridge=1e-3, precision="float32"
        )
        for who in "hpelm", *QUICK_PEERS:
            yield measure("fit", who=who, data=data, nodes=500, **settings(who, data, 500))


def command_line() -> Iterator[Row]:
    X, y, *_ = lae.load_dataset("mnist")
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "idx")).mkdir()
        for file, array in zip(named.FILES, (X, y), strict=False):
            (folder / file.removesuffix(".gz")).write_bytes(idx.serialise(array))
        pd.DataFrame(np.c_[y, X.reshape(len(X), -1)]).rename(columns={0: "label"}).to_csv(
            f"{name}/digits.csv", index=False
        )
        for index, (image, label) in enumerate(zip(X, y, strict=True)):
            (folder := Path(name, "images", str(label))).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(folder / f"{index}.png")
        # The default model from each format, then a fit so short that the imports show.
        runs = [("conv-kelm", 9000, source) for source in ("idx", "digits.csv", "images")]
        for who, nodes, source in [*runs, ("rf-c2elm", 4000, "idx")]:
            fit = measure("fit", who=who, data="mnist", nodes=nodes)
            read = measure("plain_read", path=f"{name}/{source}")
            command = [Path(sys.executable).with_name("lae"), "train", source, "--all-rows"]
            command += ["--model", who, "--nodes", str(nodes), "-o", "m.npz"]
            started = time.perf_counter()
            subprocess.run(command, cwd=name, check=True, stdout=sys.stderr)
            yield {
                "who": who,
                "data": source,
                "seconds": time.perf_counter() - started,
                "library_seconds": fit["seconds"] + read["seconds"],
            }


def sparse() -> Iterator[Row]:
    for who in "lae", "torch", "scipy":
        yield measure("sparse", who=who)
    for copies in 1, 10:
        yield measure("sparse_memory", copies=copies)


SUITES = {
    suite.__name__: suite
    for suite in (
        mnist,
        huge,
        untuned,
        tables,
        real_tables,
        command_line,
        sparse,
        race,
        fashion,
        odd_tasks,
        many_rows,
        new_class,
        update_command,
        dask_fits,
        dask_peer,
        dask_rows,
    )
}
