"""Read the workflow's config as people type it, and refuse a bad one by naming the key."""

import re
from pathlib import Path
from typing import Any

import jsonschema
import yaml

import lae
from lae.catalog import DATASETS, MODELS, PAPER_MODELS
from lae.study import folders
from lae.study.plan import SETTINGS_KEYS, model_variants
from lae.support.checks import check_choice

# These change no result of the default target: they say where it runs, or serve other targets.
LOCAL_KEYS = (
    *("data_dir", "mirrors", "package_index", "results_dir", "memory_mb"),
    *("tuning", "paper_tuning", "published", "sensitivity"),
)
_TEXT_KEYS = ("dataset", "data_dir", "results_dir")
_NAME_KEYS = ("models", "presets")
_SIZE_KEYS = ("nodes", "comparison_nodes", "timing_nodes", "fixed_rectangles")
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
    for key in "seeds", *_SIZE_KEYS:
        config[key] = sorted(config[key])
    if config["dataset"].lower() in DATASETS:
        config["dataset"] = config["dataset"].lower()
    elif not Path(config["dataset"]).expanduser().exists():
        raise ValueError(
            f"config key dataset: {config['dataset']!r} is neither a path "
            f"nor one of {', '.join(DATASETS)}"
        )
    config["models"] = config["models"] or list(MODELS)
    for name in config["models"]:
        check_choice("config key models: each name", name, MODELS)
    if config["presets"] == ["paper"] and not set(config["models"]) & set(PAPER_MODELS):
        raise ValueError(f"config key presets: paper has only the models {', '.join(PAPER_MODELS)}")
    for preset, key in SETTINGS_KEYS.items():
        for name, settings in config[key].items():
            try:
                _check_settings(config, name, preset, settings)
            except (ValueError, TypeError) as error:
                raise ValueError(f"config key {key}.{name}: {error}") from error
    return config


def _check_settings(config: dict[str, Any], name: str, preset: str, given: dict[str, Any]) -> None:
    check_choice("the model's name", name, PAPER_MODELS if preset == "paper" else MODELS)
    if "preset" in given or (preset != "paper" and {"R1", "R2", "R3"} & set(given)):
        raise ValueError("the key presets chooses the preset, and paper_settings takes R1 to R3")
    if "device" in given:
        raise ValueError("the key device chooses it, for all models")
    if preset == "paper" and "fit_intercept" in given:
        raise ValueError("the preset paper has no intercept")
    for variant in model_variants(config, name, preset):
        layers = lae.make_model(name, **variant.settings).checked_layers()
        if "ae_ridge" in given and "ae_ridge" not in layers[-1].get_params():
            raise ValueError("ae_ridge is for dense auto-encoders, and this model has none")


def _typed(key: str, value: Any) -> Any:
    if key == "device":
        return str(value).strip().lower()
    if key in _TEXT_KEYS:
        return None if value is None else str(value)
    if isinstance(value, dict) or _parsed(value) is None:
        return _parsed(value)
    if key in (*_NAME_KEYS, *_SIZE_KEYS) and isinstance(value, str):
        value = value.replace(",", " ").split()
    if key in (*_NAME_KEYS, *_SIZE_KEYS, "mirrors") and not isinstance(value, list):
        value = [value]
    if key in _NAME_KEYS:
        return [str(name).lower() for name in value]
    return _parsed(value)


def _parsed(value: Any) -> Any:
    """`--config` gives the items of a list as strings, and YAML reads 1e-3 as one."""
    if isinstance(value, dict):
        # "none" is one of the scalings.
        return {key: item if key == "scaling" else _parsed(item) for key, item in value.items()}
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
