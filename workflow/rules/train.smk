rule fit_model:
    """One thread a fit, so that its rounding is the same for any --cores."""
    input:
        train=rules.prepare_data.output.train,
        test=rules.prepare_data.output.test,
        stamp=lambda wildcards: MODEL_STAMPS[wildcards.model],
    output:
        f"{RESULTS}/fits/{{model}}/nodes{{nodes}}_seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/fit_model/{{model}}_nodes{{nodes}}_seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: 1
    resources:
        mem_mb=job_memory,
    params:
        settings=job_settings,
    script:
        "../scripts/fit_model.py"


rule time_weights:
    """Time the input weights. Taking every core makes the job run alone."""
    input:
        train=rules.prepare_data.output.train,
        stamp=lambda wildcards: MODEL_STAMPS[wildcards.model],
        threads=THREADS_STAMP,
    output:
        f"{RESULTS}/timings/weights/{{model}}/nodes{{nodes}}_seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/time_weights/{{model}}_nodes{{nodes}}_seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: ALL_CORES
    resources:
        mem_mb=job_memory,
    params:
        model=base_model,
        settings=job_settings,
        layers_only=True,
    script:
        "../scripts/time_model.py"


use rule time_weights as time_fit with:
    output:
        f"{RESULTS}/timings/fit/{{model}}/nodes{{nodes}}.npz",
    log:
        f"{RESULTS}/logs/time_fit/{{model}}_nodes{{nodes}}.log",
    params:
        model=base_model,
        settings=job_settings,
        layers_only=False,


rule fit_example:
    """The model that Figure 1 draws."""
    input:
        train=rules.prepare_data.output.train,
        stamp=MODEL_STAMPS["rf-c2elm"],
    output:
        f"{RESULTS}/fits/example.npz",
    log:
        f"{RESULTS}/logs/fit_example.log",
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=job_memory,
    params:
        settings=sweep.model_settings(config, "rf-c2elm", 1000),
    script:
        "../scripts/fit_example.py"


rule learn_self_taught:
    """The lab report. It is timed, so it runs alone."""
    input:
        train=rules.prepare_data.output.train,
        stamp=stamp("self_taught", "algorithms", "self_taught", **config["self_taught"]),
        threads=THREADS_STAMP,
    output:
        f"{RESULTS}/self_taught/seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/learn_self_taught/seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: ALL_CORES
    resources:
        mem_mb=lambda wildcards, input: int(700 + 14 * data_mb(input)),
    params:
        settings=config["self_taught"],
        in_file_order=config["dataset"] == "mnist",
    script:
        "../scripts/learn_self_taught.py"
