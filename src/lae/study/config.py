"""Read the workflow's config as people type it, and refuse a bad one by naming the key."""

import re
from pathlib import Path
from typing import Any

import jsonschema
import yaml

import lae
from lae.catalog import DATASETS, MODELS
from lae.study import folders

# These say where and how a run happens, and change no result.
LOCAL_KEYS = ("data_dir", "mirrors", "package_index", "results_dir", "memory_mb", "tuning")
_TEXT_KEYS = ("dataset", "data_dir", "results_dir")
_LIST_KEYS = ("nodes", "comparison_nodes", "timing_nodes", "mirrors")
_WORDS = {"true": True, "false": False, "null": None, "none": None}


def checked(config: dict[str, Any], schema_path: str | Path) -> dict[str, Any]:
    config = {key: _typed(key, value) for key, value in config.items()}
    schema = yaml.safe_load(Path(schema_path).read_text("utf-8"))
    validator = jsonschema.Draft202012Validator({**schema, "required": list(schema["properties"])})
    if error := next(validator.iter_errors(config), None):
        key = ".".join(str(part) for part in error.absolute_path if isinstance(part, str))
        raise ValueError(f"config{f' key {key}' if key else ''}: {error.message}")
    if isinstance(config["seeds"], int):
        config["seeds"] = list(range(config["seeds"]))
    for key in "seeds", "nodes", "comparison_nodes", "timing_nodes":
        config[key] = sorted(config[key])
    if config["dataset"].lower() in DATASETS:
        config["dataset"] = config["dataset"].lower()
    elif not Path(config["dataset"]).expanduser().exists():
        raise ValueError(
            f"config key dataset: {config['dataset']!r} is neither a path "
            f"nor one of {', '.join(DATASETS)}"
        )
    for name, settings in config["settings"].items():
        try:
            lae.make_model(name, **settings).checked_layers()
        except (ValueError, TypeError) as error:
            raise ValueError(f"config key settings.{name}: {error}") from error
    return config


def _typed(key: str, value: Any) -> Any:
    if key in _TEXT_KEYS:
        return None if value is None else str(value)
    if key in _LIST_KEYS and not isinstance(value, list | dict) and _parsed(value) is not None:
        value = [value]
    return _parsed(value)


def _parsed(value: Any) -> Any:
    """`--config` gives the items of a list as strings, and YAML reads 1e-3 as one."""
    if isinstance(value, dict):
        return {key: _parsed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_parsed(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        value = float(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return _WORDS.get(value.lower(), value) if isinstance(value, str) else value


def results_folder(config: dict[str, Any]) -> str:
    """MNIST's results are at the top. Every other set has a folder, which this reserves for it."""
    root, dataset = Path(config["results_dir"]), config["dataset"]
    if dataset in DATASETS:
        return str(root if dataset == "mnist" else root / dataset)
    return str(folders.claim(root, Path(dataset).expanduser()))


def model_settings(config: dict[str, Any], name: str, n_hidden: int) -> dict[str, Any]:
    """The arguments of `make_model` for one job, but for its seed."""
    return {
        "n_hidden": [*[config["first_layer_nodes"]] * (MODELS[name].n_dense - 1), n_hidden],
        "precision": config["precision"],
        **config["settings"].get(name, {}),
    }
