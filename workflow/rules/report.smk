SHOWN = ["claims.csv", *(item.file for section in SECTIONS for item in section.items)]
ABOUT_THE_RUN = {
    "commit": stamps.commit(workflow.basedir) if workflow.is_main_process else None,
    "config": {key: value for key, value in config.items() if key not in sweep.LOCAL_KEYS},
}


rule write_report:
    input:
        shown=expand(f"{RESULTS}/{{file}}", file=SHOWN),
        timings=weight_timings(),
        data=rules.prepare_data.output.summary,
        stamp=stamp("report", "report", **ABOUT_THE_RUN),
    output:
        html=f"{RESULTS}/report.html",
        md=f"{RESULTS}/report.md",
    log:
        f"{RESULTS}/logs/write_report.log",
    localrule: True
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=500,
    params:
        **ABOUT_THE_RUN,
    script:
        "../scripts/write_report.py"


rule publish:
    """Copy the results to docs/results: all of MNIST's, or another set's table of errors."""
    input:
        (
            [
                rules.write_report.output.md,
                *expand(f"{RESULTS}/{{file}}", file=[*SHOWN, "metrics.csv", "timings.csv"]),
            ]
            if config["dataset"] == "mnist"
            else f"{RESULTS}/errors.md"
        ),
    log:
        f"{RESULTS}/logs/publish.log",
    localrule: True
    conda:
        "../envs/lae.yaml"
    params:
        names={"report.md": "README.md", "errors.md": f"{Path(RESULTS).name}.md"},
    script:
        "../scripts/publish.py"
