import json

from lae.data.loader import load_dataset
from lae.data.samples import Samples
from lae.study.logs import log_to
from lae.study.records import fewer_rows
from lae.support.atomic import write_arrays, write_text

log_to(snakemake.log[0])
sources = {key: snakemake.config[key] for key in ("data_dir", "mirrors", "package_index")}
data = load_dataset(snakemake.params.dataset, image_shape=snakemake.params.image_shape, **sources)
if data.X_train.ndim == 2:
    raise ValueError("the rows do not look like square images: set the config key image_shape")
train = Samples(*data[:2])
if (rows := snakemake.params.train_rows) and rows < len(train.X):
    train = Samples(*fewer_rows((train.X, train.y), rows))
summary = {"image shape": data.X_train.shape[1:], "classes": len(set(data.y_train.tolist()))}
summary["MNIST"] = snakemake.params.dataset == "mnist"
summary["all training rows"] = len(train.X) == len(data.X_train)
for name, part in ("train", train), ("test", Samples(*data[2:])):
    write_arrays(snakemake.output[name], X=part.X, y=part.y)
    summary[f"{name} images"] = len(part.X)
    summary[f"{name} pixels, SHA-256"] = part.checksum()
    summary[f"{name} labels, SHA-256"] = Samples(part.y, None).checksum()
write_text(snakemake.output.summary, json.dumps(summary, indent=1))
