import json
from importlib.metadata import version
from pathlib import Path

from lae.atomic import write_text
from lae.study.logs import log_to
from lae.study.report import render
from lae.study.results import read_records

log_to(snakemake.log[0])
timings, config = read_records(snakemake.input.timings), snakemake.params.config
provenance = {
    "commit": snakemake.params.commit,
    "config": json.dumps(config),
    **json.loads(Path(snakemake.input.data).read_text("utf-8")),
    **timings["machine"].iloc[0],
    "Snakemake": version("snakemake"),
    "threads": f"{timings['threads'].iloc[0]} in timing jobs, 1 in the others",
}
dataset = Path(config["dataset"]).name.replace("mnist", "MNIST")
for kind, path in snakemake.output.items():
    write_text(path, render(kind, Path(path).parent, dataset, provenance))
