"""Each step on each back end, against NumPy in float64."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from lae.backends.devices import placed
from lae.backends.onnx_graph import Graph
from lae.backends.onnx_runtime import Kernel, run
from lae.backends.operations import resample
from lae.steps import columns, dense, maps
from lae.steps.dense import ACTIVATIONS, Activate, Affine, Quantise, Scaling
from lae.steps.kernel import Similarity
from lae.steps.maps import AsMaps, Convolve
from lae.steps.program import Step, through
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host, with_arrays

rng = np.random.default_rng(0)
WIDTH = 6 * 5 * 9
BYTES = rng.integers(256, size=(37, WIDTH), dtype=np.uint8)
BYTES[:2], BYTES[:, :100] = [[0], [7]], 0
FLOATS = rng.normal(size=BYTES.shape) * 3
FLOATS[0] = 0.1
TABLE = np.c_[rng.lognormal(size=37), rng.normal(1e9, 1, 37), np.ones(37), -rng.lognormal(size=37)]
WILD = np.vstack([TABLE, [1e300, -1e300, 5, 0]])
CODES = Scaled(BYTES // 2, 2 / 127, -1, top=127)
W, b = rng.normal(size=(WIDTH, 401)) / 50, rng.normal(size=401)
INT8 = dense.round_weights(W)
ROUNDED, MEAN = Affine(INT8[0], b, INT8[1]), rng.normal(size=WIDTH)
VIEWS = columns.Evening.learn(TABLE), columns.Standard.learn(TABLE)
POOL = maps.Pool(rng.normal(size=(2, 9)), rng.random((2, 9)) * [[1], [-1]], 3, 0.6)
CENTRES = CODES.codes[20:].T.astype(np.int8)
NODES = columns.node_branches(VIEWS, W[:4, :9], b[:9], "sine", "float32")


def filters(size, channels):
    return rng.integers(-63, 64, (size**2 * channels, 5)).astype(np.int8)


CASES = {
    "standardise bytes": (BYTES, Scaling(True, MEAN)),
    "standardise floats": (FLOATS + 1e6, Scaling(True)),
    "scale columns": (FLOATS + 1e9, Scaling(False, MEAN + 1e9, np.where(MEAN > 0, MEAN, np.inf))),
    "affine": (FLOATS, Affine(W, b)),
    "affine of few columns": (TABLE[:, :1], Affine(W[:1], b)),
    "int8 of floats": (FLOATS, ROUNDED),
    "int8 of images": (BYTES, Scaling(True, MEAN), ROUNDED),
    "int8 of codes": (CODES, Scaling(False, MEAN), ROUNDED),
    **{name: (FLOATS, Activate(name)) for name in ACTIVATIONS},
    "quantise": (FLOATS, Quantise(2 / 127, -1, 127)),
    "multiply": (CODES, dense.Multiply(0.3)),
    "score codes": (CODES, dense.Score(W[:, :3], b[:3])),
    "score floats": (FLOATS, dense.Score(W[:, :3], b[:3])),
    "stretch bytes": (BYTES, maps.Stretch()),
    "stretch floats": (FLOATS + 1e9, maps.Stretch()),
    "resize": (BYTES, AsMaps((9, 10, 3)), maps.Resize((4, 13), 0.4)),
    "deskew grey": (BYTES, AsMaps((18, 15, 1)), maps.Deskew()),
    "deskew colour": (BYTES, AsMaps((9, 10, 3)), maps.Deskew()),
    "convolve few channels": (BYTES, AsMaps((9, 10, 3)), Convolve(filters(3, 3), 3)),
    "convolve many channels": (BYTES, AsMaps((6, 5, 9)), Convolve(filters(2, 9), 2)),
    "convolve floats": (CODES, AsMaps((9, 10, 3)), Convolve(np.float32(filters(4, 3) / 9), 4)),
    "pool": (FLOATS, AsMaps((6, 5, 9)), POOL),
    "stretch within bounds": (FLOATS, maps.Stretch((-2.0, 5.0))),
    "deskew without a shear": (BYTES, AsMaps((18, 15, 1)), maps.Deskew(shears=False)),
    "as rows": (BYTES, AsMaps((9, 10, 3)), maps.AsRows()),
    "centre": (FLOATS + 1e9, columns.Centre(MEAN + 1e9, 3.0)),
    "similarity of codes": (Scaled(CODES.codes, top=127), Similarity(CENTRES, 3e-6)),
    "similarity of floats": (FLOATS, Similarity(FLOATS[20:].T.copy(), 2e-4)),
    "even": (WILD, VIEWS[0]),
    "standard": (WILD, VIEWS[1]),
    "take": (TABLE, columns.Take(np.array([3, 0]))),
    "beside": (WILD, columns.Beside((*NODES, *columns.direct_branches(VIEWS, np.r_[0, 3], 0.2)))),
}


def in_numpy(steps, X, dtype):
    return through(steps, X, dtype).values()


def in_onnx(steps, X, dtype):
    graph = Graph()
    Y = in_numpy(steps, replace(X, codes=graph.input("rows", X.codes[:0])), dtype)
    result = Kernel(graph, Y, skip_blanks=True)(X.codes)
    assert result.shape[1:] == Y.shape[1:]
    return result


def in_torch(steps, X, dtype):
    pytest.importorskip("torch")
    moved = with_arrays(
        (*steps,), lambda each: placed(each, "torch:cpu") if each.ndim > 1 else each
    )
    return on_host(in_numpy(moved, X.on("torch:cpu"), dtype))


def in_floats(step):
    """So that the reference takes no route through integers."""
    if isinstance(step, Similarity):
        return Similarity(step.centres.astype(float), step.gamma)
    return Affine(step.W, step.bias) if isinstance(step, Affine) else step


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("back_end", [in_numpy, in_onnx, in_torch])
@pytest.mark.parametrize("rows", [slice(None), slice(-1, None)], ids=["batch", "one row"])
def test_a_step_agrees_with_numpy_in_float64(case, dtype, back_end, rows):
    X, *steps = CASES[case]
    X = (X if isinstance(X, Scaled) else Scaled(X))[rows]
    before = X.codes.copy()
    expected = in_numpy(map(in_floats, steps), Scaled(X.values()), np.float64)
    # These compute in float32, or carry its number of digits, whatever the type.
    coarse = dtype is np.float32 or case.startswith(
        ("deskew", "stretch", "convolve", "score codes")
    )
    tolerance = (1e-5 if coarse else 1e-9) * np.abs(expected).max()
    assert_allclose(back_end(steps, X, dtype), expected, rtol=0, atol=tolerance)
    assert np.array_equal(X.codes, before)


def test_every_step_has_a_case():
    steps = {kind for kind in Step.__subclasses__() if kind.__module__.startswith("lae.")}
    assert steps <= {type(step) for _, *chain in CASES.values() for step in chain}


def test_resampling_moves_an_image_as_scipy_does():
    images = rng.random((2, 6, 10, 3), np.float32)
    grid = np.float32(maps.plain_grid(6, 10) + np.array([2 * 1.5 / 10, -2 * 0.25 / 6]))
    expected = ndimage.shift(images, (0, 0.25, -1.5, 0), order=1, mode="nearest")
    for found in (
        resample(images, np.stack([grid] * 2)),
        run(resample, images, np.stack([grid] * 2)),
    ):
        assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("step", "message"), [(np.cos, "no translation of cos"), (lambda x: x or 1, "cannot branch")]
)
def test_a_step_that_onnx_cannot_record_is_refused(step, message):
    with pytest.raises(TypeError, match=message):
        step(Graph().input("rows", FLOATS[:0]))


def test_any_step_may_follow_a_scaling():
    found = in_numpy([Scaling(False, MEAN), dense.Multiply(2)], Scaled(BYTES), np.float64)
    assert_allclose(found, 2 * (BYTES - MEAN))
