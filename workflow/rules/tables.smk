# Each rule's named inputs are the arguments of the function that `params.table` names.


rule collect_metrics:
    input:
        fits=all_fits(),
        stamp=TABLES_STAMP,
    output:
        report(f"{RESULTS}/metrics.csv", category="Tables"),
    log:
        f"{RESULTS}/logs/metrics.log",
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=500,
    params:
        table="metrics",
    script:
        "../scripts/tabulate.py"


use rule collect_metrics as collect_timings with:
    input:
        weights=weight_timings(),
        whole=fit_timings(),
        stamp=TABLES_STAMP,
    output:
        report(f"{RESULTS}/timings.csv", category="Tables"),
    log:
        f"{RESULTS}/logs/timings.log",
    params:
        table="timings",


use rule collect_metrics as tabulate_table1 with:
    input:
        fits=fits(MULTILAYER, config["nodes"][-1]),
        stamp=TABLES_STAMP,
    output:
        table_files("table1"),
    log:
        f"{RESULTS}/logs/table1.log",
    params:
        table="table1",


use rule collect_metrics as tabulate_table2 with:
    input:
        fits=fits(MULTILAYER, config["nodes"][-1]),
        stamp=TABLES_STAMP,
    output:
        table_files("table2"),
    log:
        f"{RESULTS}/logs/table2.log",
    params:
        table="table2",


use rule collect_metrics as tabulate_errors with:
    input:
        fits=all_fits(),
        stamp=TABLES_STAMP,
    output:
        table_files("errors"),
    log:
        f"{RESULTS}/logs/errors.log",
    params:
        table="errors",


use rule collect_metrics as tabulate_ablation with:
    input:
        fits=fits(ABLATION, config["comparison_nodes"]),
        stamp=TABLES_STAMP,
    output:
        table_files("ablation"),
    log:
        f"{RESULTS}/logs/ablation.log",
    params:
        table="ablation",


use rule collect_metrics as tabulate_stl_table with:
    input:
        self_taught=self_taught_runs(),
        stamp=TABLES_STAMP,
    output:
        table_files("stl_table"),
    log:
        f"{RESULTS}/logs/stl_table.log",
    params:
        table="stl_table",
        dataset=config["dataset"],


use rule collect_metrics as tabulate_claims with:
    input:
        fits=fits(SINGLE_LAYER + MULTILAYER, config["nodes"]),
        weights=weight_timings(),
        self_taught=self_taught_runs(),
        stamp=TABLES_STAMP,
    output:
        table_files("claims"),
    log:
        f"{RESULTS}/logs/claims.log",
    params:
        table="claims",
        dataset=config["dataset"],
