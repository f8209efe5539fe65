"""The `lae` command: its arguments and its errors. Each command has its own module."""

import argparse
import io
import os
import re
import sys
from importlib import import_module
from typing import NoReturn

from lae import __version__
from lae.catalog import DATASETS, DEFAULT_MODEL, MODELS
from lae.support.startup import collect_garbage_rarely

_DATA = f"{', '.join(DATASETS)}; or an IDX folder, .npz, .csv, or folder of class subfolders"
_LABEL = "the name or number of a CSV's column of labels"
_MODEL, _OUTPUT = "a file from `lae train` or lae.save", "the file to write"
TABLE_MODEL = "table"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"lae: {message} (see {self.prog} --help)\n")


def _sizes(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d*([,x×][1-9]\d*)*", text := text.lower().replace(" ", "")):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of positive whole numbers")
    return tuple(int(part) for part in re.split("[,x×]", text))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="lae",
        description="Train classifiers of images or tables, and read handwritten numbers.",
    )
    parser.add_argument("--version", action="version", version=f"lae {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    train = commands.add_parser("train", help="train a model and save it")
    train.add_argument("data", metavar="DATA", help=_DATA)
    train.add_argument("-o", "--output", required=True, metavar="MODEL.npz", help=_OUTPUT)
    train.add_argument(
        "--model",
        type=str.lower,
        choices=[*MODELS, TABLE_MODEL],
        metavar="NAME",
        help=f"default: {DEFAULT_MODEL} for images, and {TABLE_MODEL} for a table. "
        f"The others are {', '.join(name for name in MODELS if name != DEFAULT_MODEL)}",
    )
    train.add_argument(
        "--nodes",
        type=_sizes,
        help="hidden nodes: 4000, or 700,6000 for two layers. For conv-kelm, the rows to keep",
    )
    train.add_argument(
        "--ridge", type=float, nargs="+", help="relative ridge, or several to choose from"
    )
    train.add_argument(
        "--copies", type=int, default=0, help="distorted copies of each image to add"
    )
    train.add_argument(
        "--precision",
        choices=("int8", "float32", "float64"),
        help="default: int8 for images, and float32 for a table",
    )
    train.add_argument(
        "--class-weight",
        type=str.lower,
        choices=["balanced"],
        help="make each class count equally, however few rows it has",
    )
    train.add_argument("--label", metavar="COLUMN", help=_LABEL)
    train.add_argument(
        "--image-shape", type=_sizes, metavar="HxW[xC]", help="of flat rows, or to resize files to"
    )
    train.add_argument(
        "--all-rows", action="store_true", help="hold nothing out of a set with no test part"
    )
    train.add_argument("--reader", action="store_true", help="train a reader for `lae read`")
    train.add_argument("--seed", type=int, default=0, help="of the model (default: %(default)s)")

    update = commands.add_parser("update", help="add examples or classes to a trained model")
    update.add_argument("model", metavar="MODEL.npz", help=_MODEL)
    update.add_argument("data", metavar="DATA", help=_DATA)
    update.add_argument("-o", "--output", required=True, metavar="NEW.npz", help="may be MODEL.npz")
    update.add_argument("--label", metavar="COLUMN", help=_LABEL)
    for command in train, update:
        command.add_argument(
            "--frozen",
            action="store_true",
            help="save a smaller file, without the sums and features that `lae update` needs",
        )

    evaluate = commands.add_parser("evaluate", help="print the error, and a table by class")
    evaluate.add_argument("model", metavar="MODEL.npz", help=_MODEL)
    evaluate.add_argument("data", metavar="DATA", help=_DATA)
    evaluate.add_argument("--confusion", metavar="FILE.png", help="also draw the confusion matrix")
    evaluate.add_argument(
        "--misread", metavar="FILE.csv", help="also list the misread files or rows"
    )
    evaluate.add_argument("--label", metavar="COLUMN", help=_LABEL)

    predict = commands.add_parser("predict", help="print each image's or row's label, as CSV")
    predict.add_argument("model", metavar="MODEL.npz", help=_MODEL)
    predict.add_argument(
        "files", metavar="FILE", nargs="+", help="images, folders of them, or DATA"
    )
    predict.add_argument(
        "--top", type=_count, default=1, metavar="N", help="give the N likeliest labels"
    )

    read = commands.add_parser("read", help="print the handwritten numbers in pictures, as CSV")
    read.add_argument("pictures", metavar="PICTURE", nargs="+", help="images, or folders of them")
    read.add_argument("--model", metavar="READER.npz", help="from `lae train --reader`")
    read.add_argument(
        "--annotate",
        nargs="?",
        const="",
        metavar="TO",
        help="draw the readings on a copy: a .jpg or .png, or NAME.read.jpg in a folder "
        "(default: the picture's)",
    )

    for command in train, update, evaluate, predict, read:
        command.add_argument(
            "--device", type=str.lower, default="cpu", help="cpu (default), cuda or cuda:N"
        )

    export = commands.add_parser("export", help="write a model as ONNX, which runs without lae")
    export.add_argument("model", metavar="MODEL.npz", help=_MODEL)
    export.add_argument("-o", "--output", required=True, metavar="MODEL.onnx", help=_OUTPUT)
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a file in its code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = import_module(f"lae.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError) as error:
        print(f"lae: {(str(error) or type(error).__name__).splitlines()[0]}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
