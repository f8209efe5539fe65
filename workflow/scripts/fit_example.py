import lae
from lae.study.logs import log_to
from lae.study.records import read_part

log_to(snakemake.log[0])
model = lae.make_model("rf-c2elm", **snakemake.params.settings, random_state=0)
lae.save(model.fit(*read_part(snakemake.input.train)), snakemake.output[0], frozen=True)
