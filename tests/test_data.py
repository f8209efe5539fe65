import gzip
import io
import struct
import tracemalloc
import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import colour_images, idx_bytes

import lae
from lae.data import loader
from lae.data.samples import Wanted


def read_parts(path):
    return loader.read(path, Wanted()).training_and_test()


@pytest.fixture
def few(digits):
    return digits[0][:40], digits[1][:40]


@pytest.mark.filterwarnings("ignore:in .*")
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
    "a header of pandas' renamed repeats": lambda f: pd.read_csv(
        io.StringIO(f.iloc[[0, *range(len(f))]].to_csv(index=False, header=False))
    ).to_csv(index=False),
    "rows and columns as names": lambda f: (
        f.set_axis(["label", *(f"{i // 8 + 1}x{i % 8 + 1}" for i in range(64))], axis=1)
        .iloc[:, ::-1]
        .to_csv(index=False)
    ),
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
        ("label,a,b\nyes,1,2\nno,2,3\nNA,1,1\n", "line 4 has no label"),
        ("label\ta\n1\t2,566\n0\t882\n", "thousands or for decimals"),
        ("label;a\n1;2.566\n0;882\n", "thousands or for decimals"),
        ("label;a;b\n1;2,5;1.250\n0;3,5;7\n", "line 2, column 3 holds '1.250'"),
        ("label,a,b,c,d\n1,0,2,2,0\n#DIV/0!,0,0,0,0\n", "line 3 has no label"),
        ("label,a,b,c,d\n1,0,2,2,0\nTotal,0,2,2,0\n", "line 3 is a total"),
        ("0,5,9,5,1\n0,5,9,5,2\n" * 10, "last column looks more like the label"),
    ],
)
def test_bad_csv_names_the_cause(tmp_path, text, message):
    (path := tmp_path / "set.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_parts(path)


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
    X, y, _ = read_parts(path)[0]
    assert X.dtype == np.uint8 and X.ravel().tolist() == [0, 255, 7, 1, 1, 2, 3, 4]
    assert y.tolist() == ["007", "cat"]
    path.write_text(text + last_row)
    with pytest.raises(ValueError, match=cause):
        read_parts(path)


@pytest.mark.parametrize("pixel", [256, -1, 0.5])
def test_a_late_csv_value_that_is_no_byte_is_kept(tmp_path, pixel):
    rows = "label,a,b,c,d\n" + "1,0,9,3,4\n" * 300
    (path := tmp_path / "set.csv").write_text(f'{rows}"2",1,2,3,{pixel}')
    X, y, _ = read_parts(path)[0]
    assert X[-1, -1] == pixel and y[-1] == 2


def test_a_first_row_of_mostly_blank_cells_is_refused(few, tmp_path):
    rows = kaggle(*few).astype(object)
    for blank in slice(26, None), slice(1, 60):
        gappy = rows.copy()
        gappy.iloc[0, blank] = None
        gappy.to_csv(path := tmp_path / "set.csv", index=False, header=False)
        with pytest.raises(ValueError, match=f"line 1, column {blank.start + 1} is empty"):
            read_parts(path)


@pytest.mark.parametrize("header", [True, False])
def test_a_csv_of_large_images(rng, tmp_path, header):
    X = rng.integers(256, size=(4, 224, 224), dtype=np.uint8)
    lines = [["label", *(f'"pixel{i}"' for i in range(224**2))]] * header
    lines += [[label, *image.ravel().tolist()] for label, image in enumerate(X)]
    (path := tmp_path / "set.csv").write_text("\n".join(",".join(map(str, row)) for row in lines))
    assert np.array_equal(read_parts(path)[0].X, X)


def test_emnists_csv_is_turned_upright(few, tmp_path):
    kaggle(few[0].transpose(0, 2, 1), few[1]).to_csv(
        path := tmp_path / "emnist-digits-test.csv", index=False, header=False
    )
    assert np.array_equal(read_parts(path)[0].X, few[0])


@pytest.mark.parametrize("shape", [None, (16, 16, 3), (3, 16, 16)])
@pytest.mark.parametrize("form", ["planes", "pixels", "channels first"])
def test_colour_in_any_layout(tmp_path, form, shape):
    X = colour_images(30, (16, 16, 3))
    stored = X if form == "pixels" else X.transpose(0, 3, 1, 2)
    np.savez(tmp_path / "set.npz", x=stored if form == "channels first" else stored.reshape(30, -1))
    found = loader.read(tmp_path / "set.npz", Wanted(shape)).parts["train"].X
    assert np.array_equal(found, X) == ((form, shape) != ("pixels", (3, 16, 16)))  # as stated


def test_qmnists_eight_columns_of_labels(few, tmp_path):
    X, y = few
    (tmp_path / "qmnist-train-images-idx3-ubyte").write_bytes(idx_bytes(X))
    labels = np.c_[y, np.full((40, 7), 2100)].astype(">i4")
    (tmp_path / "qmnist-train-labels-idx2-int").write_bytes(
        struct.pack(">HBBII", 0, 0x0C, 2, 40, 8) + labels.tobytes()
    )
    assert np.array_equal(read_parts(tmp_path)[0].y, y)


def test_medmnists_npz_and_an_array_that_has_no_part(few, tmp_path):
    X, y = few
    parts = {"train": slice(20), "val": slice(20, 30), "test": slice(30, 40)}
    arrays = {f"{name}_images": X[rows] for name, rows in parts.items()}
    arrays |= {f"{name}_labels": y[rows, None] for name, rows in parts.items()}
    np.savez(tmp_path / "set.npz", **arrays, patients=np.array([{}]))
    with pytest.warns(UserWarning, match="passed over the arrays patients"):
        data = lae.load_dataset(tmp_path / "set.npz")
    assert all(map(np.array_equal, data, (X[:30], y[:30], X[30:], y[30:])))


def test_which_labels_are_one_class(tmp_path):
    def classes(*labels):
        text = "label,a,b\n" + "".join(f"{label},1,2\n" for label in labels)
        (path := tmp_path / "set.csv").write_text(text, "utf-8")
        return np.unique(read_parts(path)[0].y).tolist()

    assert classes("1E2", "100") == ["100", "1E2"]
    assert classes("Yes", "YES", "Yes", "no.", "no", "no", "a", "A") == ["A", "Yes", "a", "no"]
    assert classes("AA", "Aa", "aa", "NA") == ["AA", "Aa", "NA", "aa"]
    assert classes("１", "2E+00") == [1, 2]
    assert classes("1.1", "1.10") == ["1.1", "1.10"]
    assert classes("7", "7.0", "8.000e+00") == [7, 8]
    assert classes("é", unicodedata.normalize("NFD", "é")) == ["é"]


def test_an_idx_file_is_unpacked_no_further_than_its_header_promises(few, tmp_path):
    packed = gzip.compress(idx_bytes(few[0])) + gzip.compress(bytes(2**20)) * 300
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(packed)
    tracemalloc.start()
    with pytest.raises(ValueError, match="promises 2560 bytes"):
        read_parts(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22


@pytest.mark.parametrize("place", [12, 300, -6])
def test_a_damaged_csv_gz_is_refused(few, tmp_path, place):
    packed = bytearray(gzip.compress(kaggle(*few).to_csv(index=False).encode()))
    packed[place : place + 2] = b"\xff\xff"
    (path := tmp_path / "set.csv.gz").write_bytes(packed)
    with pytest.raises(ValueError, match=r"set\.csv\.gz"):
        read_parts(path)
