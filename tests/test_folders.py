import shutil

import numpy as np
import pytest
from helpers import write_image_folder
from PIL import Image

import lae
from lae.data import loader
from lae.data.samples import Wanted


@pytest.fixture
def few(digits):
    return digits[0][:40], digits[1][:40]


def read(path):
    return loader.read(path, Wanted())


def sizes(contents):
    return {name: len(part.X) for name, part in contents.parts.items()}


def test_image_folder_with_strays_and_another_size(few, tmp_path):
    X, y = few
    write_image_folder(tmp_path, X, y)
    (tmp_path / "3" / "Thumbs.db").write_text("stray")
    (tmp_path / "3" / "._00001.png").write_text("stray")
    Image.new("RGB", (30, 20), (9, 9, 9)).save(tmp_path / "8" / "z.PNG")
    samples = read(tmp_path).parts["train"]
    order = np.argsort(y, kind="stable")
    assert np.array_equal(samples.X, [*X[order], np.full((8, 8), 9)])
    assert samples.y.tolist() == [*y[order], 8]


def test_image_folder_with_parts_and_colour(rng, tmp_path):
    X = rng.integers(0, 256, (6, 5, 7, 3), np.uint8)
    write_image_folder(tmp_path / "Train", X[:4], ["cat", "cat", "dog", "dog"])
    write_image_folder(tmp_path / "test", X[4:], ["cat", "dog"])
    data = lae.load_dataset(tmp_path)
    assert np.array_equal(data.X_train, X[:4]) and data.y_test.tolist() == ["cat", "dog"]


@pytest.mark.parametrize(
    "names",
    [
        ("train_set", "test_set"),
        ("Training Data", "Testing Data"),
        ("trainingSet", "validationSet"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("cats_train_test/train_set", "cats_train_test/test_set"),
        ("digits/train2017", "digits/val2017"),
    ],
)
def test_parts_under_other_names(few, tmp_path, names):
    X, y = few
    write_image_folder(tmp_path / names[0], X[:30], y[:30])
    write_image_folder(tmp_path / names[1], X[30:], y[30:])
    data = lae.load_dataset(tmp_path)
    assert sorted(data.y_train) == sorted(y[:30]) and sorted(data.y_test) == sorted(y[30:])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("apprentissage", "essai"), "call the parts train and test"),
        (("train", "more"), "like a part"),
    ],
)
def test_parts_that_could_be_classes_are_refused(few, tmp_path, names, message):
    for name in names:
        write_image_folder(tmp_path / name, *few)
    with pytest.raises(ValueError, match=message):
        read(tmp_path)


def test_parts_without_classes_are_refused(few, tmp_path):
    write_image_folder(tmp_path, few[0], ["train", "test"] * 20)
    with pytest.raises(ValueError, match="no subfolder for each class"):
        read(tmp_path)


def test_a_validation_part_trains_beside_a_test_part_and_tests_without_one(few, tmp_path):
    X, y = few
    for name, rows in ("train", slice(20)), ("val", slice(20, 31)), ("test", slice(31, 40)):
        write_image_folder(tmp_path / name, X[rows], y[rows])
    assert [len(part.X) for part in read(tmp_path).training_and_test()] == [31, 9]
    shutil.rmtree(tmp_path / "test")
    write_image_folder(tmp_path, X[31:], ["test"] * 9)
    contents = read(tmp_path)
    assert sizes(contents) == {"train": 20, "validation": 11, "test": 9}
    assert [len(part.X) for part in contents.training_and_test()] == [20, 11]


@pytest.mark.parametrize(
    "names", ["bus car train", "freight_train test_tube", "invalid/day1 valid/day1"]
)
def test_a_class_may_be_named_like_a_part(few, tmp_path, names):
    write_image_folder(tmp_path, few[0], np.resize(names.split(), 40))
    classes = [name.removesuffix("/day1") for name in names.split()]
    assert np.unique(read(tmp_path).parts["train"].y).tolist() == classes


def test_other_parts_take_the_training_classes_spelling_or_have_none(few, tmp_path):
    for part, names in ("train", ["cat", "dog"]), ("val", ["Cat", "DOG"]), ("test", ["todo"] * 2):
        write_image_folder(tmp_path / part, few[0], names * 20)
    parts = read(tmp_path).parts
    assert set(parts["validation"].y) == {"cat", "dog"} and parts["test"].y is None


def test_every_file_is_read_once_or_named(few, tmp_path):
    write_image_folder(tmp_path, *few)
    for file in (tmp_path / "1").iterdir():
        file.rename(file.with_suffix(""))
    (tmp_path / "2/weights.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(99))
    (tmp_path / "3/back").symlink_to(tmp_path)
    (tmp_path / "up").symlink_to(tmp_path.parent)
    (tmp_path / "0/again.png").symlink_to(next((tmp_path / "4").iterdir()))
    (tmp_path / "5/broken.png").write_text("no picture")
    (tmp_path / "empty").mkdir()
    Image.new("L", (8, 8)).save(tmp_path / "loose.png")
    contents = read(tmp_path)
    assert sorted(contents.parts["train"].y) == sorted(few[1])
    account = " ".join(contents.account())
    assert all(name in account for name in ("weights.h5", "again", "broken", "empty", "loose.png"))


def test_parts_may_be_links_into_a_pool_beside_them(few, tmp_path):
    write_image_folder(tmp_path / "pool", *few)
    for part, classes in ("train", "012"), ("test", "34"):
        (tmp_path / part).mkdir()
        for name in classes:
            (tmp_path / part / name).symlink_to(tmp_path / "pool" / name)
    assert sizes(read(tmp_path)) == {"train": sum(few[1] < 3), "test": sum(np.isin(few[1], [3, 4]))}


@pytest.mark.parametrize("suffix", [".heif", ".dcm"])
def test_a_class_that_cannot_be_read_is_refused(few, tmp_path, suffix):
    write_image_folder(tmp_path, *few)
    (tmp_path / "cat").mkdir()
    (tmp_path / "cat" / f"a{suffix}").write_bytes(bytes(200))
    with pytest.raises(ValueError, match=f"class cat.*a{suffix}.*save it as PNG"):
        lae.load_dataset(tmp_path)


@pytest.mark.parametrize(
    "convert", [lambda X: X.astype(np.uint16) * 3 + 30_000, lambda X: X.astype(np.float32) / 7 - 9]
)
def test_deep_tiffs_keep_their_values(few, tmp_path, convert):
    (tmp_path / "a").mkdir()
    for index, image in enumerate(X := convert(few[0])):
        Image.fromarray(image).save(tmp_path / f"a/{index:02}.tif")
    Image.fromarray(np.full((8, 8), np.nan, np.float32)).save(tmp_path / "a/nan.tif")
    contents = read(tmp_path)
    assert np.array_equal(contents.parts["train"].X, X)
    assert contents.unread == [f"{tmp_path}/a/nan.tif: it holds NaN or infinity"]


@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (8, -1)])
def test_a_turned_tiff_is_upright(rng, tmp_path, orientation, turns):
    image = rng.integers(256, size=(9, 14), dtype=np.uint8)
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(np.rot90(image, turns)).save(tmp_path / "a.tif", exif=exif)
    assert np.array_equal(read(tmp_path / "a.tif").parts["train"].X[0], image)


def test_processes_read_a_folder_as_this_one_does(digits, tmp_path, monkeypatch):
    for name in "first", "second":  # the processes outlive a change of folder
        write_image_folder(tmp_path / name / "set", digits[0][:60] + len(name), digits[1][:60])
        (tmp_path / name / "set/9/broken.png").touch()
        monkeypatch.chdir(tmp_path / name)
        found = []
        for seconds in 9, -1:
            monkeypatch.setattr("lae.data.pictures._WORTH_PROCESSES", seconds)
            with pytest.warns(UserWarning, match="could not read set/9/broken.png"):
                found.append(lae.load_dataset("set"))
        assert all(map(np.array_equal, *found))
