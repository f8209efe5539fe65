rule tune_model:
    """Its only data is the training part."""
    input:
        train=rules.prepare_data.output.train,
        stamp=stamp("tuning", "algorithms", "tuning", models=catalog.MODELS, **config["tuning"]),
    output:
        f"{RESULTS}/tuning/{{model}}.json",
    log:
        f"{RESULTS}/logs/tune_model/{{model}}.log",
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=1500,
    params:
        budget=config["tuning"],
    script:
        "../scripts/tune_model.py"


rule tune:
    """Copy tuned.json over src/lae/tuned.json to make its settings the defaults."""
    input:
        expand(rules.tune_model.output, model=catalog.MODELS),
    output:
        chosen=f"{RESULTS}/tuning/tuned.json",
        trials=f"{RESULTS}/tuning/trials.csv",
    log:
        f"{RESULTS}/logs/tune.log",
    localrule: True
    conda:
        "../envs/lae.yaml"
    script:
        "../scripts/tune.py"
