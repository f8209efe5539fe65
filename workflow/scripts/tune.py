import json
from pathlib import Path

import pandas as pd

from lae.atomic import write_text
from lae.export import write_table
from lae.study.logs import log_to

log_to(snakemake.log[0])
results = {path.stem: json.loads(path.read_text("utf-8")) for path in map(Path, snakemake.input)}
lines = [f' "{name}": {json.dumps(result["chosen"])}' for name, result in results.items()]
write_text(snakemake.output.chosen, "{\n" + ",\n".join(lines) + "\n}\n")
trials = [
    {"model": name, **trial} for name, result in results.items() for trial in result["trials"]
]
write_table(pd.DataFrame(trials), snakemake.output.trials)
