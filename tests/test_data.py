import gzip

import numpy as np
import pandas as pd
import pytest
from helpers import idx_bytes, write_image_folder
from PIL import Image

import lae
from lae.data.loader import read_parts


@pytest.fixture
def few(digits):
    return digits[0][:40], digits[1][:40]


@pytest.mark.parametrize(
    "name", ["{}-{}-idx{}-ubyte.gz", "{}-{}.idx{}-ubyte", "emnist-letters-{}-{}-idx{}-ubyte"]
)
def test_idx_folders(few, tmp_path, name):
    X, y = few
    stored = X.transpose(0, 2, 1) if "emnist" in name else X
    for part, rows in ("train", slice(30)), ("test" if "emnist" in name else "t10k", slice(30, 40)):
        for kind, array in ("images", stored[rows]), ("labels", y[rows]):
            data = idx_bytes(array)
            (tmp_path / name.format(part, kind, array.ndim)).write_bytes(
                gzip.compress(data) if name.endswith("gz") else data
            )
    for found, expected in zip(
        lae.load_dataset(tmp_path), (X[:30], y[:30], X[30:], y[30:]), strict=True
    ):
        assert np.array_equal(found, expected)


def test_broken_idx_files_are_named_with_both_numbers(few, tmp_path):
    X, y = few
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(idx_bytes(y[:39]))
    (images := tmp_path / "train-images-idx3-ubyte").write_bytes(idx_bytes(X))
    with pytest.raises(ValueError, match=r"train-images.* 40 images.* 39 labels"):
        lae.load_dataset(tmp_path)
    images.write_bytes(idx_bytes(X)[:-60])
    with pytest.raises(ValueError, match=r"train-images.* 2560 .* 2500"):
        lae.load_dataset(tmp_path)


def test_keras_npz(few, tmp_path):
    X, y = few
    np.savez(
        tmp_path / "set.npz", x_train=X, y_train=y[:, None], x_test=X[:5], y_test=np.eye(10)[y[:5]]
    )
    data = lae.load_dataset(tmp_path / "set.npz")
    assert np.array_equal(data.X_train, X) and np.array_equal(data.y_train, y)
    assert np.array_equal(data.y_test, y[:5])


def kaggle(X, y):
    frame = pd.DataFrame(X.reshape(len(X), -1)).add_prefix("pixel")
    frame.insert(0, "label", y)
    return frame


CSV_FORMS = {
    "clean": lambda f: f.to_csv(index=False),
    "no header": lambda f: f.to_csv(index=False, header=False),
    "with an index": lambda f: f.to_csv(),
    "semicolons and decimal commas": lambda f: f.astype(float).to_csv(
        index=False, sep=";", decimal=","
    ),
    "tabs": lambda f: f.to_csv(index=False, sep="\t"),
    "capitals, BOM and CRLF": lambda f: (
        "\ufeff" + f.rename(columns=str.upper).to_csv(index=False, lineterminator="\r\n")
    ),
    "title and empty rows": lambda f: (
        "My digits, 2026\n\n" + f.to_csv(index=False).replace("\n", "\n\n" + "," * 64 + "\n")
    ),
    "label last": lambda f: f[[*f.columns[1:], "label"]].to_csv(index=False),
    "columns sorted as text": lambda f: f[sorted(f)].to_csv(index=False),
    "a column of notes": lambda f: f.assign(notes="checked").to_csv(index=False),
    "a row of units": lambda f: f.to_csv(index=False).replace("\n", "\n-" + ",grey" * 64 + "\n", 1),
    "numbered header": lambda f: f.set_axis(range(65), axis=1).to_csv(index=False),
    "spaces and trailing commas": lambda f: (
        f.to_csv(index=False).replace(",", ", ").replace("\n", ",\n")
    ),
    "savetxt": lambda f: f.astype(float).to_csv(
        index=False, header=False, sep=" ", float_format="%.18e"
    ),
}


@pytest.mark.parametrize("form", CSV_FORMS)
def test_csv_as_people_save_it(few, tmp_path, form):
    (path := tmp_path / "set.CSV").write_bytes(CSV_FORMS[form](kaggle(*few)).encode())
    samples, _ = read_parts(path)
    assert samples.X.dtype == np.uint8 and np.array_equal(samples.X, few[0])
    assert samples.y.tolist() == few[1].tolist()


@pytest.mark.parametrize("header", [True, False])
def test_csv_without_labels(few, tmp_path, header):
    kaggle(*few).drop(columns="label").to_csv(
        path := tmp_path / "test.csv", index=False, header=header
    )
    samples, _ = read_parts(path)
    assert samples.y is None and np.array_equal(samples.X, few[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,a,b,c,d\n1,0,2,2,0\n\n2,0,x,0,0\n", "line 4, column 3 holds 'x'"),
        ("label,a,b,c,d\n1,0,2,2,0\n2,0,0,0\n", "line 3, column 5 is empty"),
        ("label,a,b,c,d\n1,0,2,2,0\n2,0,0,0,0,7\n", "line 3 has more than 5"),
        ("label,a,b,c,d\n1,0,2,2,0\n,0,0,0,0\n", "line 3 has no label"),
        ("label,a,b,c,d\n", "no rows"),
        ("label,a,b,c,d\n1,0,2,2,0\n#DIV/0!,0,0,0,0\n", "line 3 has no label"),
        ("label,a,b,c,d\n1,0,2,2,0\nTotal,0,2,2,0\n", "line 3 is a total"),
        ("0,5,9,5,1\n0,5,9,5,2\n" * 10, "last column looks more like the label"),
    ],
)
def test_bad_csv_names_the_cause(tmp_path, text, message):
    (path := tmp_path / "set.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_parts(path)


def test_image_folder_with_strays_and_another_size(few, tmp_path):
    X, y = few
    write_image_folder(tmp_path, X, y)
    (tmp_path / "3" / "Thumbs.db").write_text("stray")
    (tmp_path / "3" / "._00001.png").write_text("stray")
    Image.new("RGB", (30, 20), (9, 9, 9)).save(tmp_path / "8" / "z.PNG")
    samples, _ = read_parts(tmp_path)
    order = np.argsort(y, kind="stable")
    assert np.array_equal(samples.X, [*X[order], np.full((8, 8), 9)])
    assert samples.y.tolist() == [*y[order], 8]


def test_image_folder_with_parts_and_colour(rng, tmp_path):
    X = rng.integers(0, 256, (6, 5, 7, 3), np.uint8)
    write_image_folder(tmp_path / "Train", X[:4], ["cat", "cat", "dog", "dog"])
    write_image_folder(tmp_path / "test", X[4:], ["cat", "dog"])
    data = lae.load_dataset(tmp_path)
    assert np.array_equal(data.X_train, X[:4]) and data.y_test.tolist() == ["cat", "dog"]


def test_the_split_is_seeded_and_stratified():
    first, again, other = (lae.load_dataset("digits", seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.X_test, again.X_test) and not np.array_equal(
        first.X_test, other.X_test
    )
    assert len(first.y_train) + len(first.y_test) == 1797
    np.testing.assert_allclose(np.bincount(first.y_test), np.bincount(first.y_train) / 4, atol=1)


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [(",1,2,3,4", "line 7 has no label"), ("total,9,9,9,9", "line 7 is a total")],
)
@pytest.mark.parametrize("pixel", ["7", "7.0"])  # bytes have a quicker parser of their own
def test_csv_line_numbers_count_empty_rows(tmp_path, pixel, last_row, cause):
    text = f"label,a,b,c,d\n 007 ,0,255,{pixel},1\n\n,,,,\ncat,1,2,3,4\n\n"
    (path := tmp_path / "set.csv").write_text(text)
    X, y = read_parts(path)[0]
    assert X.dtype == np.uint8 and X.ravel().tolist() == [0, 255, 7, 1, 1, 2, 3, 4]
    assert y.tolist() == ["007", "cat"]
    path.write_text(text + last_row)
    with pytest.raises(ValueError, match=cause):
        read_parts(path)


@pytest.mark.parametrize("pixel", [256, -1, 0.5])
def test_a_late_csv_value_that_is_no_byte_is_kept(tmp_path, pixel):
    rows = "label,a,b,c,d\n" + "1,0,9,3,4\n" * 300
    (path := tmp_path / "set.csv").write_text(f'{rows}"2",1,2,3,{pixel}')
    X, y = read_parts(path)[0]
    assert X[-1, -1, -1] == pixel and y[-1] == 2
