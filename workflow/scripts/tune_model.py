import json

from lae.study import tuning
from lae.study.logs import log_to
from lae.study.records import read_part
from lae.support.atomic import write_text

log_to(snakemake.log[0])
X, y = read_part(snakemake.input.train)
search = getattr(tuning, snakemake.params.search)
result = search(snakemake.wildcards.model, X, y, **snakemake.params.budget)
write_text(snakemake.output[0], json.dumps(result))
