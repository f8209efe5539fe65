import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import lae

pytestmark = pytest.mark.filterwarnings("ignore:the layers learn from the first batch")

ESTIMATORS = [
    lae.ELMClassifier(50),
    lae.ELMClassifier(50, precision="float64"),
    lae.ELMRegressor(50),
    lae.KernelELMClassifier(),
    lae.KernelELMRegressor(),
    lae.ScalingLayer(),
    lae.make_model("conv-kelm", n_filters=(2, 4), n_axes=16, deskew=False, stretch=False),
    lae.StackedClassifier(),
    lae.make_model("elm", n_hidden=40),
    lae.make_model("ml-rf-c2elm", n_hidden=(30, 40)),
    lae.RandomLayer(20),
    lae.AutoencoderLayer(20),
    lae.LocalAutoencoderLayer(20),
    lae.PatchLayer(20),
    lae.TableLayer(20),
    lae.ConvAutoencoderLayer((2, 3)),
    lae.SoftmaxRegression(),
    # The checks' data are not pixels in [0, 1], which the default range rightly refuses.
    lae.SparseAutoencoder(5, max_iter=10, pixel_range=(0, 200)),
]


def expected_failures(estimator):
    classifiers = lae.ELMClassifier | lae.ImageClassifier
    if isinstance(estimator, classifiers) and estimator.precision != "float64":
        return {"check_sample_weight_equivalence_on_dense_data": "it asks for float64's accuracy"}
    if isinstance(estimator, lae.SoftmaxRegression):
        return {"check_class_weight_classifiers": "the report's softmax has no intercept to shift"}
    return {}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
