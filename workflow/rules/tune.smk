TUNING_STAMPS = {
    name: stamp(
        f"tuning/{name}",
        "algorithms",
        "tuning",
        layers=model.layers,
        layer_code=stamps.layer_code(name),
        **chosen("tuning", "paper_tuning"),
    )
    for name, model in catalog.MODELS.items()
}


rule tune_model:
    """Its only data is the training part."""
    input:
        train=rules.prepare_data.output.train,
        stamp=lambda wildcards: TUNING_STAMPS[wildcards.model],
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
        search="tune",
    script:
        "../scripts/tune_model.py"


use rule tune_model as tune_paper_model with:
    output:
        f"{RESULTS}/tuning/paper/{{model}}.json",
    log:
        f"{RESULTS}/logs/tune_paper_model/{{model}}.log",
    resources:
        mem_mb=2500,
    params:
        budget=config["paper_tuning"],
        search="tune_paper",


rule tune:
    """Copy the JSON file over its namesake in src/lae to make its settings the defaults."""
    input:
        expand(rules.tune_model.output, model=catalog.TUNED_MODELS),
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


use rule tune as tune_paper with:
    input:
        expand(rules.tune_paper_model.output, model=catalog.PAPER_MODELS),
    output:
        chosen=f"{RESULTS}/tuning/paper.json",
        trials=f"{RESULTS}/tuning/paper-trials.csv",
    log:
        f"{RESULTS}/logs/tune_paper.log",
