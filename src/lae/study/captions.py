"""The report's sections, with a caption for each figure and table."""

from typing import NamedTuple


class Item(NamedTuple):
    file: str
    title: str
    caption: str


class Section(NamedTuple):
    title: str
    introduction: str
    items: list[Item]


_SPREAD = "Points are means over the seeds, and bands span the lowest to the highest."

SECTIONS = [
    Section(
        "The paper: local auto-encoders",
        "An extreme learning machine (ELM) has one hidden layer of K nodes. Their input weights "
        "are fixed, at random in the plain ELM, and only the output weights are fitted, by ridge "
        "regression. The paper takes the input weights from auto-encoders, which are ELMs trained "
        "to reproduce their input: one for all images (ELM-AE), one for each class (C2ELM), or "
        "many for each class, each on one rectangle of the image (RF-C2ELM, its proposal). The ML "
        "models stack two such layers. Our copy of the paper has lost its numbers, so every number "
        "here is ours.",
        [
            Item(
                "fig1.png",
                "Figure 1. The structure of RF-C2ELM",
                "Drawn from a fitted model. Each class's images are cut to random rectangles. An "
                "auto-encoder on each rectangle gives a few columns of W, shown red where positive "
                "and blue where negative. One readout is then fitted on all of them.",
            ),
            Item("fig2.png", "Figure 2. Test error with one hidden layer", _SPREAD),
            Item(
                "fig3.png",
                "Figure 3. Time to train the input weights",
                "Each job ran alone. The paper does not say whether the number of rectangles grows "
                f"with K, so both readings are timed. {_SPREAD}",
            ),
            Item("fig4.png", "Figure 4. Test error with two hidden layers", _SPREAD),
            Item("fig5.png", "Figure 5. Training error with two hidden layers", _SPREAD),
            Item(
                "table1.csv",
                "Table 1. How the multilayer models differ",
                "Read from the fitted models.",
            ),
            Item(
                "table2.csv",
                "Table 2. The largest multilayer models",
                "R1 and R2 are the absolute ridges 1/C of each layer's auto-encoders (their mean), "
                "and R3 is the readout's. Errors are the mean ± the standard deviation over seeds.",
            ),
        ],
    ),
    Section(
        "Why it works",
        "RF-C2ELM has two ingredients: auto-encoders by class, and local fields. RF-ELM-AE has "
        "only the second. RF-ELM has local fields and no auto-encoder: it copies image content.",
        [
            Item(
                "ablation.csv",
                "Each ingredient on and off",
                "Test error in %: the mean ± the standard deviation over seeds.",
            ),
            Item(
                "weights.png",
                "What each model learns",
                "Twelve nodes of each first layer, each scaled by its own largest weight. Red is "
                "positive and blue negative. CONV-LAE's are small filters for all positions.",
            ),
            Item(
                "confusion.png",
                "The best model's mistakes",
                "The model and size with the lowest mean test error, at its first seed. "
                "The colours count mistakes only.",
            ),
        ],
    ),
    Section(
        "The lab report: self-taught learning",
        "A sparse auto-encoder learns features, by back-propagation and without labels, from the "
        "upper half of the classes (on MNIST, the digits 5 to 9). A softmax classifier then uses "
        "those features to tell the other classes apart.",
        [
            Item(
                "stl_filters.png",
                "The learned filters",
                "Each is scaled by its own largest weight. Light is positive.",
            ),
            Item(
                "stl_convergence.png",
                "Cost against time",
                "One line for each seed. On a large set the first steps use a sample of the rows, "
                "and their cost is that of the sample.",
            ),
            Item(
                "stl_table.csv",
                "Accuracy and time",
                "The mean ± the standard deviation over seeds. The ELM auto-encoder has the same "
                "width, and settings chosen on held-out training rows, whose time is not counted.",
            ),
            Item(
                "stl_labels.png",
                "Accuracy against the number of labels",
                f"The features stay the same, and only the softmax sees fewer images. {_SPREAD}",
            ),
            Item(
                "stl_backprop.png",
                "Back-propagation against ELM training",
                "Both auto-encoders have the same width. One point for each seed.",
            ),
        ],
    ),
    Section(
        "Beyond the paper",
        "CONV-LAE is our extension. It shares each local auto-encoder's filters across all "
        "positions, pools their responses, and feeds a random layer and the same readout.",
        [
            Item(
                "error_vs_time.png",
                "Test error against training time",
                "Each fit was timed alone, once. Errors are means over the seeds.",
            ),
            Item(
                "errors.csv",
                "Test error of every model",
                "In %: the mean ± the standard deviation over seeds.",
            ),
        ],
    ),
]
