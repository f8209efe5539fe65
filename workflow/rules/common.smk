import fcntl
import os
import shlex
import sys
from pathlib import Path

import psutil

from lae import catalog
from lae.study import config as sweep
from lae.study import stamps
from lae.study.captions import SECTIONS
from lae.study.names import ABLATION, FIXED_RECTANGLES, MULTILAYER, SINGLE_LAYER

try:
    config.update(
        sweep.checked(config, Path(workflow.basedir, "workflow/schemas/config.schema.yaml"))
    )
except ValueError as error:
    sys.exit(f"lae: {error}")

# Snakemake puts this path in its shell commands unquoted, and .venv's may hold spaces.
if os.path.exists(sys.executable):
    sys.executable = shlex.quote(sys.executable)

RESULTS = sweep.results_folder(config)
TIMED_WEIGHTS = ["elm-ae", "c2elm", "rf-c2elm", FIXED_RECTANGLES]

# Snakemake does not clamp --cores to the machine's, and one curve must not mix thread counts.
CPUS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count()
ALL_CORES = workflow.resource_settings.cores or CPUS
SET_THREADS = workflow.resource_settings.overwrite_threads
TIMING_THREADS = dict.fromkeys(
    ["time_weights", "time_fit", "learn_self_taught"], min(ALL_CORES, CPUS)
)

# profiles/default outranks a cluster's profile, so its `cores: all` would cap every job's threads
# at the login shell's CPUs. Snakemake reads sys.maxsize as no cap.
if workflow.resource_settings.nodes is not None and SET_THREADS:
    workflow.resource_settings.cores = sys.maxsize
    workflow.register_resource("_cores", sys.maxsize)
    TIMING_THREADS |= {name: SET_THREADS[name].raw for name in TIMING_THREADS.keys() & SET_THREADS}

if not workflow.remote_exec and "mem_mb" not in workflow.resource_settings.resources:
    workflow.register_resource("mem_mb", config["memory_mb"])


wildcard_constraints:
    model="|".join([*catalog.MODELS, FIXED_RECTANGLES]),
    nodes=r"[1-9]\d*",
    seed=r"\d+",


onstart:
    os.makedirs(f"{RESULTS}/stamps", exist_ok=True)
    workflow.results_lock = open(f"{RESULTS}/stamps/lock", "w")
    try:
        fcntl.flock(workflow.results_lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"lae: another run is writing to {RESULTS}: wait for it to end")
    except OSError as error:  # Lustre and some NFS mounts have no locks
        logger.warning(f"lae: cannot lock {RESULTS} ({error}): start no second run there")


def stamp(name, *stages, **settings):
    """The path of a file that changes with these stages' code or these settings."""
    path = f"{RESULTS}/stamps/{name}.json"
    if workflow.is_main_process:
        stamps.update(Path(path), {**stamps.code(*stages), **settings})
    return path


def chosen(*keys):
    return {key: config[key] for key in keys}


def base_model(wildcards):
    return wildcards.model.removesuffix("-fixed")


def job_settings(wildcards):
    settings = sweep.model_settings(config, base_model(wildcards), int(wildcards.nodes))
    if wildcards.model == FIXED_RECTANGLES:
        settings["n_fields"] = config["fixed_rectangles"]
    return settings


def data_mb(input):
    """The size of the prepared data, once it exists."""
    return os.path.getsize(input.train) / 1e6 if os.path.exists(input.train) else 50


def job_memory(wildcards, input):
    """MB for the interpreter, the data, the rows in flight, and the Gram matrix with its factor."""
    nodes, scale = int(wildcards.get("nodes", 2000)), 1 if config["precision"] == "int8" else 2
    return int(500 + 3 * data_mb(input) + scale * (0.08 * nodes + 9e-6 * nodes**2))


def fits(models, nodes):
    return expand(rules.fit_model.output, model=models, nodes=nodes, seed=config["seeds"])


def all_fits():
    paper = fits(SINGLE_LAYER + MULTILAYER, config["nodes"])
    return sorted({*paper, *fits(catalog.MODELS, config["comparison_nodes"])})


def weight_timings():
    return expand(
        rules.time_weights.output,
        model=TIMED_WEIGHTS,
        nodes=config["timing_nodes"],
        seed=config["seeds"],
    )


def fit_timings():
    return expand(rules.time_fit.output, model=catalog.MODELS, nodes=config["comparison_nodes"])


def self_taught_runs():
    return expand(rules.learn_self_taught.output, seed=config["seeds"])


def figure_files(name):
    return [report(f"{RESULTS}/{name}.png", category="Figures"), f"{RESULTS}/{name}.pdf"]


def table_files(name):
    shown = report(f"{RESULTS}/{name}.csv", category="Tables")
    return [shown, f"{RESULTS}/{name}.md", f"{RESULTS}/{name}.tex"]


SWEEP = chosen("dataset", "seeds", "nodes", "comparison_nodes", "timing_nodes")
PLOTS_STAMP = stamp("plots", "plots", "tables", **SWEEP)
TABLES_STAMP = stamp("tables", "tables", **SWEEP)
THREADS_STAMP = stamp("timing_threads", **TIMING_THREADS)
MODEL_STAMPS = {
    name: stamp(
        name,
        "algorithms",
        layers=catalog.layer_specs(name),
        noise=catalog.tuned(name)["noise"],
        paper=catalog.paper(name) if name in catalog.PAPER_MODELS else None,
        settings=sweep.model_settings(config, name, 0),
    )
    for name in catalog.MODELS
}
MODEL_STAMPS[FIXED_RECTANGLES] = [
    MODEL_STAMPS["rf-c2elm"],
    stamp(FIXED_RECTANGLES, **chosen("fixed_rectangles")),
]
