import os
import re
import shlex
import sys
from pathlib import Path

from lae import catalog, paper_preset
from lae.study import config as sweep
from lae.study import published, stamps
from lae.study.captions import ON_REQUEST, SECTIONS
from lae.study.names import ABLATION, IN_CLAIMS, MULTILAYER, SINGLE_LAYER
from lae.study.plan import Plan
from lae.study.resources import CPUS, data_mb, locked, memory_mb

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
PLAN = Plan(config)
GPUS = int(config["device"].startswith("cuda"))  # for each job that fits
IS_MNIST = config["dataset"] == "mnist"

# Snakemake does not clamp --cores to the machine's, and one curve must not mix thread counts.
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
if not workflow.remote_exec and "gpu" not in workflow.resource_settings.resources:
    workflow.register_resource("gpu", 1)


wildcard_constraints:
    model="|".join(map(re.escape, catalog.MODELS)),
    variant="|".join(map(re.escape, PLAN.variants)),
    nodes=r"[1-9]\d*",
    seed=r"\d+",


onstart:
    # Snakemake's limit on submissions wakes its scheduler once a second for each job that has ended.
    # That soon takes half a core from the timed jobs, and only a cluster needs the limit.
    if workflow.resource_settings.nodes is None:
        workflow.scheduler.job_rate_limiter = None
    workflow.results_lock = locked(RESULTS, logger.warning)


def stamp(name, *stages, **settings):
    """The path of a file that changes with these stages' code or these settings."""
    path = f"{RESULTS}/stamps/{name}.json"
    if workflow.is_main_process:
        stamps.update(Path(path), {**stamps.code(*stages), **settings})
    return path


def chosen(*keys):
    return {key: config[key] for key in keys}


def model_stamp(name, model, preset, settings):
    return stamp(
        f"models/{name}",
        "algorithms",
        layers=catalog.layer_specs(model),
        layer_code=stamps.layer_code(model),
        noise=catalog.tuned(model)["noise"],
        paper=paper_preset.chosen(model) if preset == "paper" else None,
        settings=settings,
    )


def variant_job(wildcards, nodes=None):
    """What a job needs to make its model, and to say which it was."""
    variant = PLAN.variants[wildcards.variant]
    return {
        "described": variant.described(),
        "arguments": PLAN.arguments(variant, nodes or int(wildcards.nodes)),
    }


def files(rule, jobs):
    return [str(rule.output[0]).format(**job._asdict()) for job in jobs]


def job_memory(wildcards, input):
    return memory_mb(variant_job(wildcards)["arguments"], input)


def possible(artefacts):
    """Without those for which the config selects no job."""
    return {name: inputs for name, inputs in artefacts.items() if all(inputs.values())}


def figure_files(name):
    return [report(f"{RESULTS}/{name}.png", category="Figures"), f"{RESULTS}/{name}.pdf"]


def table_files(name):
    for_programs = name in ("metrics", "timings", "intervals", "sensitivity")
    for_pages = [] if for_programs else [f"{RESULTS}/{name}.md", f"{RESULTS}/{name}.tex"]
    return [report(f"{RESULTS}/{name}.csv", category="Tables"), *for_pages]


def shown(sections):
    files = (item.file for section in sections for item in section.items)
    return [file for file in files if Path(file).stem in FIGURES | TABLES]


def in_results(names):
    return [f"{RESULTS}/{name}" for name in names]


def if_any(models, *names):
    """Otherwise an earlier sweep's file would pass for this one's."""
    if not models:
        sys.exit(f"lae: config key models: none of these is in {names[0]}")
    return in_results(names)


SWEEP = {key: value for key, value in config.items() if key not in sweep.LOCAL_KEYS}
THREADS_STAMP = stamp("timing_threads", **TIMING_THREADS)
MODEL_STAMPS = {
    name: model_stamp(name, variant.model, variant.preset, PLAN.arguments(variant, 0))
    for name, variant in PLAN.variants.items()
}
