# The targets `published` and `sensitivity`, which the default one leaves out.

PUBLISHED = {
    name: published.arguments(name, config["first_layer_nodes"], config["published"]["nodes"])
    | chosen("device")
    for name, entry in published.ENTRIES.items()
    if entry.model in config["models"]
}
PUBLISHED_STAMPS = {
    name: model_stamp(f"published/{name}", published.ENTRIES[name].model, "tuned", arguments)
    for name, arguments in PUBLISHED.items()
}
VARIED = [variant.name for variant in PLAN.chosen(SINGLE_LAYER, first=True)]


use rule fit_model as fit_published with:
    input:
        train=rules.prepare_data.output.train,
        test=rules.prepare_data.output.test,
        stamp=lambda wildcards: PUBLISHED_STAMPS[wildcards.entry],
    output:
        f"{RESULTS}/published/{{entry}}/seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/fit_published/{{entry}}_seed{{seed}}.log",
    resources:
        gpu=GPUS,
        mem_mb=lambda wildcards, input: memory_mb(PUBLISHED[wildcards.entry], input),
    params:
        job=lambda wildcards: {
            "described": {
                "variant": wildcards.entry,
                "model": published.ENTRIES[wildcards.entry].model,
            },
            "arguments": PUBLISHED[wildcards.entry],
        },


rule vary_settings:
    """Its only data is the training part."""
    input:
        train=rules.prepare_data.output.train,
        model_stamp=lambda wildcards: MODEL_STAMPS[wildcards.variant],
        stamp=stamp("sensitivity", "sensitivity", "tuning", **config["sensitivity"]),
    output:
        f"{RESULTS}/sensitivity/{{variant}}/seed{{seed}}.npz",
    log:
        f"{RESULTS}/logs/vary_settings/{{variant}}_seed{{seed}}.log",
    conda:
        "../envs/lae.yaml"
    threads: 1
    resources:
        gpu=GPUS,
        mem_mb=lambda wildcards, input: memory_mb(
            variant_job(wildcards, config["sensitivity"]["nodes"])["arguments"], input
        ),
    params:
        job=lambda wildcards: variant_job(wildcards, config["sensitivity"]["nodes"]),
        sizes=config["sensitivity"],
    script:
        "../scripts/vary_settings.py"


rule published:
    input:
        lambda _: if_any(PUBLISHED, "published.csv"),


rule sensitivity:
    input:
        lambda _: if_any(VARIED, "sensitivity.png", "sensitivity.csv"),
