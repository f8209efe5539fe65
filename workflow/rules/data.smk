OWN_FILES = None if config["dataset"] in catalog.DATASETS else Path(config["dataset"]).expanduser()


rule prepare_data:
    """Download or read the data set, verify it, and keep its two parts apart."""
    input:
        stamp(
            "data",
            "data",
            **chosen("dataset", "image_shape", "train_rows"),
            files=stamps.listing(OWN_FILES) if OWN_FILES and workflow.is_main_process else None,
        ),
    output:
        train=f"{RESULTS}/data/train.npz",
        test=f"{RESULTS}/data/test.npz",
        summary=f"{RESULTS}/data/summary.json",
    log:
        f"{RESULTS}/logs/prepare_data.log",
    localrule: True  # a cluster's nodes often cannot download
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=1500,
    params:
        # Where the files come from does not change them, so it is no reason to run again.
        **chosen("dataset", "image_shape", "train_rows"),
    script:
        "../scripts/prepare_data.py"
