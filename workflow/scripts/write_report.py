import json
from importlib.metadata import version
from pathlib import Path

from lae.study.logs import log_to
from lae.study.records import read_record
from lae.study.report import render
from lae.support.atomic import write_text

log_to(snakemake.log[0])
run, config = read_record(snakemake.input.runs[0]), snakemake.params.config
data = json.loads(Path(snakemake.input.data).read_text("utf-8"))
provenance = {
    "commit": snakemake.params.commit,
    "config": json.dumps(config),
    **{key: value for key, value in data.items() if not isinstance(value, bool)},
    **run["machine"],
    "Snakemake": version("snakemake"),
    "threads": f"{run['threads']} in timing jobs, 1 in the others",
}
dataset = Path(config["dataset"]).name.replace("mnist", "MNIST")
page, shown = Path(snakemake.output[0]), [Path(file).name for file in snakemake.input.shown]
write_text(page, render(page.suffix[1:], page.parent, dataset, shown, provenance))
