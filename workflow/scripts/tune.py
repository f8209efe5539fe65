import json
from pathlib import Path

import pandas as pd

from lae.study.logs import log_to
from lae.study.table_text import write_table
from lae.support.atomic import write_text

log_to(snakemake.log[0])
results = {path.stem: json.loads(path.read_text("utf-8")) for path in map(Path, snakemake.input)}
lines = [f' "{name}": {json.dumps(result["chosen"])}' for name, result in results.items()]
write_text(snakemake.output.chosen, "{\n" + ",\n".join(lines) + "\n}\n")
trials = [
    {"model": name, **trial} for name, result in results.items() for trial in result["trials"]
]
write_table(pd.DataFrame(trials), snakemake.output.trials)
