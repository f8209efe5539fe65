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
_GAPS = (
    "The lower panels set apart the close curves: each one's error relative to {}'s, with a 95% "
    "interval. Below zero is better."
)

ABOUT_VERDICTS = (
    "The paper's claims are judged on its steps to the letter. Our tuned reading, which adds "
    "intercepts, scaled weights and a quicker program, is judged beside it by the same rules. A "
    "claim holds if its 95% intervals all meet the rule, and does not hold if one contradicts it. "
    "A verdict on a mean over sizes must also survive the loss of any one size. A sweep that is "
    "too small to test a claim gives it no verdict."
)
ABOUT_INTERVALS = (
    "Each line is a 95% interval, and meets its rule if it lies wholly in the green. Rows in grey "
    "italics are shown, but decide nothing. Claim 5 needs the three rows of any one number of "
    "rectangles."
)

SECTIONS = [
    Section(
        "The paper: local auto-encoders",
        "An extreme learning machine (ELM) has one hidden layer of K nodes. Their input weights "
        "are fixed, at random in the plain ELM, and only the output weights are fitted, by ridge "
        "regression. The paper takes the input weights from auto-encoders, which are ELMs trained "
        "to reproduce their input: one for all images (ELM-AE), one for each class (C2ELM), or "
        "many for each class, each on one rectangle of the image (RF-C2ELM, its proposal). The ML "
        "models stack two such layers. Our copy of the paper has lost its numbers, so every number "
        "here is ours. Figures 2 to 5 show the paper's steps to the letter on the left, and our "
        "tuned reading on the right.",
        [
            Item(
                "fig1.png",
                "Figure 1. The structure of RF-C2ELM",
                "Drawn from a fitted model. Each class's images are cut to random rectangles. An "
                "auto-encoder on each rectangle gives a few columns of W, shown red where positive "
                "and blue where negative. One readout is then fitted on all of them.",
            ),
            Item(
                "fig2.png",
                "Figure 2. Test error with one hidden layer",
                f"{_SPREAD} {_GAPS.format('ELM-AE')}",
            ),
            Item(
                "fig3.png",
                "Figure 3. Time to train the input weights",
                "Each job ran alone. The paper does not give the number of rectangles, so several "
                "are timed. The tuned reading never cuts a rectangle out, and so has no base time "
                f"to pay. {_SPREAD}",
            ),
            Item(
                "crossover.csv",
                "Figure 3 as bases and slopes",
                "The slope is that of a straight line through the means. From the crossover on, "
                "RF-C2ELM is the quickest of the three.",
            ),
            Item(
                "fig4.png",
                "Figure 4. Test error with two hidden layers",
                f"{_SPREAD} {_GAPS.format('ML-ELM')}",
            ),
            Item("fig5.png", "Figure 5. Training error with two hidden layers", _SPREAD),
            Item(
                "table1.csv",
                "Table 1. How the multilayer models differ",
                "Read from the fitted models. The paper's own table is lost: a cell is given if "
                "its text says so.",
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
                "The tuned models' test error in %: the mean ± the standard deviation over seeds.",
            ),
            Item(
                "weights.png",
                "What each model learns",
                "Twelve nodes of each first layer, each scaled by its own largest weight. Red is "
                "positive and blue negative. The CONV models' are filters for all positions.",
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
                "The mean ± the standard deviation over seeds. The ordinary auto-encoder has no "
                "sparsity term. It and the ELM ones have the sparse one's width, and settings "
                "chosen on held-out training rows, whose time is not counted.",
            ),
            Item(
                "stl_labels.png",
                "Accuracy against the number of labels",
                f"The features stay the same, and only the softmax sees fewer images. {_SPREAD}",
            ),
            Item(
                "stl_backprop.png",
                "Back-propagation against ELM training",
                "All the auto-encoders have the same width. One point for each seed.",
            ),
        ],
    ),
    Section(
        "Beyond the paper",
        "CONV-LAE is our extension. It shares each local auto-encoder's filters across all "
        "positions, pools their responses, and feeds a random layer and the same readout. "
        "CONV-KELM puts a kernel readout on such features. Its K is the number of rows that it "
        "keeps, which by default is larger than here.",
        [
            Item(
                "error_vs_time.png",
                "Test error against training time",
                "The tuned models, each timed alone. Errors are means over the seeds.",
            ),
            Item(
                "errors.csv",
                "Test error of every model",
                "In %: the mean ± the standard deviation over seeds.",
            ),
        ],
    ),
]

ON_REQUEST = Section(
    "Outside the default sweep",
    "`make published` and `make sensitivity` build these. [sensitivity.csv](sensitivity.csv) "
    "has the figure's numbers.",
    [
        Item(
            "published.csv",
            "Against errors that others published",
            "Our copy of the paper has no numbers to compare with, but two of its references do.",
        ),
        Item(
            "sensitivity.png",
            "Sensitivity to the settings",
            f"One setting varies at a time, and the error is on held-out training rows. {_SPREAD}",
        ),
    ],
)
