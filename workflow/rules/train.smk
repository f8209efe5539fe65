EXAMPLE = PLAN.first("rf-c2elm", "tuned")
SELF_TAUGHT = {**(config["self_taught"] or {}), **chosen("device")}


rule fit_model:
    """One thread a fit, so that its rounding is the same for any --cores."""
    input:
        train=rules.prepare_data.output.train,
        test=rules.prepare_data.output.test,
        stamp=lambda wildcards: MODEL_STAMPS[wildcards.variant],
    output:
        f"{RESULTS}/fits/{{variant}}/nodes{{nodes}}_seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/fit_model/{{variant}}_nodes{{nodes}}_seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: 1
    resources:
        gpu=GPUS,
        mem_mb=job_memory,
    params:
        job=lambda wildcards: variant_job(wildcards),
    script:
        "../scripts/fit_model.py"


rule time_weights:
    """Time the input weights. Taking every core makes the job run alone."""
    input:
        train=rules.prepare_data.output.train,
        stamp=lambda wildcards: MODEL_STAMPS[wildcards.variant],
        threads=THREADS_STAMP,
    output:
        f"{RESULTS}/timings/weights/{{variant}}/nodes{{nodes}}_seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/time_weights/{{variant}}_nodes{{nodes}}_seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: ALL_CORES
    resources:
        gpu=GPUS,
        mem_mb=job_memory,
    params:
        job=lambda wildcards: variant_job(wildcards),
        layers_only=True,
    script:
        "../scripts/time_model.py"


use rule time_weights as time_fit with:
    output:
        f"{RESULTS}/timings/fit/{{variant}}/nodes{{nodes}}.npz",
    log:
        f"{RESULTS}/logs/time_fit/{{variant}}_nodes{{nodes}}.log",
    params:
        job=lambda wildcards: variant_job(wildcards),
        layers_only=False,


rule fit_example:
    """The model that Figure 1 draws."""
    input:
        train=rules.prepare_data.output.train,
        stamp=model_stamp("example", EXAMPLE.model, EXAMPLE.preset, PLAN.arguments(EXAMPLE, 1000)),
    output:
        f"{RESULTS}/fits/example.npz",
    log:
        f"{RESULTS}/logs/fit_example.log",
    conda:
        "../envs/lae.yaml"
    resources:
        gpu=GPUS,
        mem_mb=lambda wildcards, input: memory_mb(PLAN.arguments(EXAMPLE, 1000), input),
    params:
        settings=PLAN.arguments(EXAMPLE, 1000),
    script:
        "../scripts/fit_example.py"


rule learn_self_taught:
    """The lab report. It is timed, so it runs alone."""
    input:
        train=rules.prepare_data.output.train,
        stamp=stamp("self_taught", "algorithms", "self_taught", **SELF_TAUGHT),
        threads=THREADS_STAMP,
    output:
        f"{RESULTS}/self_taught/seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/learn_self_taught/seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: ALL_CORES
    resources:
        gpu=GPUS,
        mem_mb=lambda wildcards, input: int(700 + 20 * data_mb(input)),
    params:
        settings=SELF_TAUGHT,
        in_file_order=IS_MNIST,
    script:
        "../scripts/learn_self_taught.py"
