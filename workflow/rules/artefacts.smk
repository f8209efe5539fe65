# Each figure and table, with its inputs: the arguments of the function that makes it.

TRAIN, TEST = rules.prepare_data.output.train, rules.prepare_data.output.test
DATA = rules.prepare_data.output.summary
ALL_FITS = files(rules.fit_model, PLAN.all_fits())
COMPARED = files(rules.fit_model, PLAN.comparison_fits())
STACKED = files(rules.fit_model, PLAN.curve_fits(MULTILAYER))
LARGEST = files(rules.fit_model, PLAN.largest_fits(set(MULTILAYER) & set(IN_CLAIMS)))
WEIGHT_TIMINGS = files(rules.time_weights, PLAN.weight_timings())
FIT_TIMINGS = files(rules.time_fit, PLAN.fit_timings())
LAB = expand(rules.learn_self_taught.output, seed=config["seeds"] if config["self_taught"] else [])
FEW_SEEDS = config["seeds"][: config["seeds_on_request"]]
AT_PUBLISHED_SIZES = expand(rules.fit_published.output, entry=PUBLISHED, seed=FEW_SEEDS)
VARIATIONS = expand(rules.vary_settings.output, variant=VARIED, seed=FEW_SEEDS)
EVIDENCE = {
    "fits": files(rules.fit_model, PLAN.curve_fits(IN_CLAIMS, first=True)),
    "weights": WEIGHT_TIMINGS,
    "self_taught": LAB,
    "data": DATA,
}


FIGURES_BY_MODULE = {
    "structure": {
        "fig1": {
            "model": rules.fit_example.output if "rf-c2elm" in config["models"] else [],
            "train": TRAIN,
        },
    },
    "curves": {
        "fig2": {"fits": files(rules.fit_model, PLAN.curve_fits(SINGLE_LAYER))},
        "fig3": {"weights": WEIGHT_TIMINGS},
        "fig4": {"fits": STACKED},
        "fig5": {"fits": STACKED},
        "error_vs_time": {"fits": COMPARED, "whole": FIT_TIMINGS},
    },
    "pictures": {
        "weights": {"fits": files(rules.fit_model, PLAN.first_comparison_fits())},
        "confusion": {"fits": ALL_FITS, "test": TEST},
        "stl_filters": {"self_taught": LAB},
    },
    "lab": dict.fromkeys(["stl_convergence", "stl_labels", "stl_backprop"], {"self_taught": LAB}),
    "sensitivity": {"sensitivity": {"runs": VARIATIONS}},
    "evidence": {
        "intervals": {"claims": f"{RESULTS}/claims.csv", "intervals": f"{RESULTS}/intervals.csv"}
    },
}
FIGURES = {
    name: (module, inputs)
    for module, figures in FIGURES_BY_MODULE.items()
    for name, inputs in possible(figures).items()
}
TABLES = possible(
    {
        "metrics": {"fits": ALL_FITS},
        "table1": {"fits": LARGEST},
        "table2": {"fits": LARGEST},
        "crossover": {"weights": WEIGHT_TIMINGS},
        "errors": {"fits": ALL_FITS},
        "ablation": {"fits": files(rules.fit_model, PLAN.comparison_fits(ABLATION))},
        "stl_table": {"self_taught": LAB, "data": DATA},
        "published": {"fits": AT_PUBLISHED_SIZES, "data": DATA},
        "sensitivity": {"runs": VARIATIONS},
    }
) | dict.fromkeys(["claims", "intervals"], EVIDENCE)
if WEIGHT_TIMINGS or FIT_TIMINGS:
    TABLES["timings"] = {"weights": WEIGHT_TIMINGS, "whole": FIT_TIMINGS}

PLOTS_STAMP = stamp("plots", "plots", "tables", catalogue=list(catalog.MODELS), **SWEEP)
TABLES_STAMP = stamp("tables", "tables", **SWEEP)


for figure, (module, inputs) in FIGURES.items():

    rule:
        name:
            f"plot_{figure}"
        input:
            **inputs,
            stamp=PLOTS_STAMP,
        output:
            figure_files(figure),
        log:
            f"{RESULTS}/logs/plot_{figure}.log",
        conda:
            "../envs/lae.yaml"
        resources:
            mem_mb=700,
        params:
            draw=f"{module}:{figure}",
        script:
            "../scripts/plot.py"


for table, inputs in TABLES.items():

    rule:
        name:
            f"tabulate_{table}"
        input:
            **inputs,
            stamp=TABLES_STAMP,
        output:
            table_files(table),
        log:
            f"{RESULTS}/logs/tabulate_{table}.log",
        conda:
            "../envs/lae.yaml"
        resources:
            mem_mb=500,
        params:
            table=table,
            options={"config": SWEEP} if inputs is EVIDENCE else {},
        script:
            "../scripts/tabulate.py"


rule collect_predictions:
    input:
        fits=ALL_FITS,
        test=TEST,
        self_taught=LAB,
        stamp=TABLES_STAMP,
    output:
        f"{RESULTS}/predictions.npz",
    log:
        f"{RESULTS}/logs/collect_predictions.log",
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=700,
    script:
        "../scripts/collect_predictions.py"
