IN_REPORT, IN_DOCS = shown(SECTIONS), shown([*SECTIONS, ON_REQUEST])
VERDICTS = ["claims.csv", "intervals.png"]
RAW = ["metrics.csv", "intervals.csv", "predictions.npz", *["timings.csv"] * ("timings" in TABLES)]
FOR_DOCS = ["report.md", *VERDICTS, *IN_DOCS, *RAW, *["sensitivity.csv"] * bool(VARIATIONS)]
ABOUT_THE_RUN = {
    "commit": stamps.commit(workflow.basedir) if workflow.is_main_process else None,
    "config": SWEEP,
}


REPORT_INPUTS = {
    "runs": [*WEIGHT_TIMINGS, *FIT_TIMINGS, *ALL_FITS][:1],
    "data": DATA,
    "stamp": stamp("report", "report", **ABOUT_THE_RUN),
}


rule write_report:
    input:
        **REPORT_INPUTS,
        shown=in_results(VERDICTS + IN_REPORT),
    output:
        f"{RESULTS}/report.html",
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


use rule write_report as write_docs_page with:
    input:
        **REPORT_INPUTS,
        shown=in_results(VERDICTS + IN_DOCS),
    output:
        f"{RESULTS}/report.md",
    log:
        f"{RESULTS}/logs/write_docs_page.log",


rule publish:
    """Copy the results to docs/results: all of MNIST's, or another set's table of errors."""
    input:
        in_results(FOR_DOCS if IS_MNIST else ["errors.md"]),
    log:
        f"{RESULTS}/logs/publish.log",
    localrule: True
    conda:
        "../envs/lae.yaml"
    params:
        names={"report.md": "README.md", "errors.md": f"{Path(RESULTS).name}.md"},
        headings={"errors.md": f"# Test error in % on `{Path(RESULTS).name}`\n\n"},
    script:
        "../scripts/publish.py"
