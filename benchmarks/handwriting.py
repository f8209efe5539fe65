"""`lae predict` and `lae read` on paper. docs/handwriting.md names the sets in the folder."""

import io
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import skimage
from PIL import Image, ImageDraw, ImageFont

import lae
from benchmarks.measuring import Row, output_of, seconds_of
from benchmarks.simulated_paper import PAPERS, photo, write_photos
from lae.data.pictures import open_picture

SINGLE_DIGITS = "paper", "usps", "semeion", "cheque-digits", "dida"
_SCENES = (
    "astronaut brick camera cell chelsea clock_motion coffee coins grass gravel horse moon page"
)
_LETTERS = "A E F H K M N R V W X a k m # ? + % = Hello"


def _scored(task: str, right: np.ndarray, probabilities: np.ndarray) -> Row:
    right, sure = np.asarray(right), np.asarray(probabilities) >= 0.9
    return {
        "task": task,
        "pictures": len(right),
        "wrong (%)": 100 * np.mean(~right),
        "sure (%)": 100 * sure.mean(),
        "wrong if sure (%)": 100 * np.sum(sure & ~right) / max(sure.sum(), 1),
    }


def _predicted(task: str, model: Path, folder: Path) -> Row:
    table = pd.read_csv(io.StringIO(output_of("predict", model, folder)), dtype={"label": str})
    truth = [Path(file).parent.name for file in table["file"]]
    return _scored(f"predict: {task}", table["label"] == truth, table["probability"])


def _read(task: str, reader: lae.Reader, pictures: list, texts: list[str]) -> Row:
    started, readings = time.perf_counter(), list(map(reader.read, pictures))
    seconds = (time.perf_counter() - started) / len(texts)
    found = np.array(["\n".join(line.text for line in lines) for lines in readings])
    surest = [max((line.probability for line in lines), default=0) for lines in readings]
    return _scored(f"read: {task}", found == texts, surest) | {"seconds each": seconds}


def _without_digits(folder: Path) -> Path:
    """scikit-image's sample photographs, and printed letters and signs."""
    (folder := folder / "none" / "nothing").mkdir(parents=True)
    for name in _SCENES.split():
        open_picture(Path(skimage.__file__).parent / "data" / f"{name}.png").save(
            folder / f"{name}.png"
        )
    for index, text in enumerate(_LETTERS.split()):
        page = Image.new("L", (200 + 60 * len(text), 200), 235)
        ImageDraw.Draw(page).text(
            (page.width / 2, 100), text, 30, ImageFont.load_default(110), "mm"
        )
        page.save(folder / f"{index}.png")
    return folder


def predicting(folder: Path) -> Iterator[Row]:
    *_, X, y = lae.load_dataset("mnist")
    with tempfile.TemporaryDirectory() as name:
        scratch, rng = Path(name), np.random.default_rng(0)
        output_of("train", "mnist", "--frozen", "-o", model := scratch / "model.npz")
        for each in SINGLE_DIGITS:
            yield _predicted(each, model, folder / each)
        for index, (image, label) in enumerate(zip(X, y, strict=True)):
            (scratch / "mnist" / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(scratch / "mnist" / str(label) / f"{index}.png")
        yield _predicted("MNIST's test files", model, scratch / "mnist")
        photos = write_photos(scratch / "photos", X[:360], y[:360], rng)
        yield _predicted("simulated photos", model, photos)
        yield _predicted("no digit", model, _without_digits(scratch))
        others = write_photos(scratch / "others", X[-300:], y[-300:], rng)
        for way, options in {"ink": (), "resized": ("--image-shape", "128x128")}.items():
            output_of("train", others, "--all-rows", *options, "-o", model)
            yield _predicted(f"photos, trained on 300 others, {way}", model, photos)


def reading(folder: Path) -> Iterator[Row]:
    X, y, X_test, y_test = lae.load_dataset("mnist")
    reader, rng = lae.Reader(random_state=0), np.random.default_rng(0)
    yield {"task": "building the reader", "seconds each": seconds_of(reader.fit, X, y)}
    rows = sorted((folder / "rows").iterdir())
    yield _read("rows", reader, rows, [file.stem for file in rows])
    for paper in PAPERS:
        digits = [rng.integers(len(y_test), size=count) for count in (2, 4, 10) * 40]
        pictures = [photo(X_test[k][None], paper, rng, rng.integers(50, 160)) for k in digits]
        texts = ["".join(map(str, y_test[k])) for k in digits]
        yield _read(f"simulated rows, {paper}", reader, pictures, texts)
    with tempfile.TemporaryDirectory() as name:
        pages = [Path(name, f"{paper}.jpg") for paper in ("plain", "ruled", "boxes")]
        digits = rng.integers(len(y_test), size=(10, 10))
        for page in pages:
            photo(X_test[digits], page.stem, rng, 150, 3).resize((3000, 4000)).save(page)
        text = "\n".join("".join(map(str, line)) for line in y_test[digits])
        yield _read("12-megapixel pages of 100 digits", reader, pages, [text] * len(pages))
        nothing = sorted(_without_digits(Path(name)).iterdir())
        yield _read("no digit", reader, nothing, [""] * len(nothing))
    amounts = pd.read_csv(folder / "cheque-amounts.csv", dtype=str)
    files = [folder / "cheque-amounts" / file for file in amounts["file"]]
    yield _read("cheque-amounts", reader, files, texts := amounts["text"].tolist())
    for seed in 1, 2:  # so few sure answers are wrong that their share moves with the seed
        other = lae.Reader(random_state=seed).fit(X, y)
        yield _read(f"cheque-amounts, seed {seed}", other, files, texts)


def real_digits(folder: Path) -> Iterator[Row]:
    """Train on the digits that were cut from every other cheque, and read the other cheques."""
    X, y, *_ = lae.load_dataset("mnist")
    amounts = pd.read_csv(folder / "cheque-amounts.csv", dtype=str)
    known, unseen = {Path(file).stem for file in amounts["file"][::2]}, amounts[1::2]
    digits = [f for f in sorted(folder.glob("cheque-digits/*/*")) if f.stem.split("_")[0] in known]
    real = np.array([lae.find_character(file).pixels for file in digits])
    labels = np.array([int(file.parent.name) for file in digits])
    files = [folder / "cheque-amounts" / file for file in unseen["file"]]
    for name, training in {
        "MNIST": (X, y),
        f"{len(real)} real digits": (real, labels),
        "those and as many of MNIST": (np.r_[real, X[: len(real)]], np.r_[labels, y[: len(real)]]),
    }.items():
        reader = lae.Reader(random_state=0).fit(*training)
        yield _read(f"half the cheques, from {name}", reader, files, unseen["text"].tolist())


SUITES = predicting, reading, real_digits
