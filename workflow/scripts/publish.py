from pathlib import Path

from lae.study.logs import log_to
from lae.support.atomic import atomic_path

log_to(snakemake.log[0])
folder = Path("docs/results")
folder.mkdir(parents=True, exist_ok=True)
for source in map(Path, snakemake.input):
    with atomic_path(folder / snakemake.params.names.get(source.name, source.name)) as scratch:
        heading = snakemake.params.headings.get(source.name, "")
        scratch.write_bytes(heading.encode() + source.read_bytes())
