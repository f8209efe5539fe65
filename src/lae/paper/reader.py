"""Read the lines of characters in a picture."""

import re
from itertools import repeat
from math import exp
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit, log_softmax
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from lae.data import pictures
from lae.estimators.image import make_model
from lae.paper.canvas import BOX, SHAPE
from lae.paper.character import find_character
from lae.paper.decoding import best_path
from lae.paper.ink import find_ink
from lae.paper.lines import MOST_MARKS, dashes_in, lines_of
from lae.paper.made_up import MARK, Writer
from lae.paper.marks import EDGE, Marks
from lae.paper.pieces import Pieces
from lae.storage.state import Stored
from lae.support.checks import check_count
from lae.support.images import stretched
from lae.support.looks import ink_box
from lae.support.parallel import slices, thread_count
from lae.support.progress import showing_progress, shown
from lae.support.seeds import generator
from lae.support.snapshots import all_or_nothing, snapshot

Box = tuple[int, int, int, int]
_PIXELS = 2_000_000
_USUAL_AREA = 300  # of a character, once its line is scaled
_CUT = 0.3  # what cutting a mark costs, in log odds
_SHARED_DOUBT = 0.8  # one hand's doubts are not independent, so their product is too small
_LEAD = 4  # the log odds that a line has its number of characters, for each unit of its path's lead
_EXPLAINED = 0.5  # with less of a picture's ink read, its lines are trusted less
_ROWS_A_TASK = 100
_GAP, _UNUSUAL = 1.4, 3  # two numbers are this many heights apart, and times the usual gap
_SPECK = 0.03  # of a character's ink


class Character(NamedTuple):
    text: str
    probability: float
    box: Box  # (left, top, right, bottom) in the upright picture's pixels


class Line(NamedTuple):
    text: str
    probability: float  # that the whole line is right
    characters: tuple[Character, ...]
    with_marks: str  # the text, with a · wherever a point, comma or dash was passed over


class Reader(Stored):
    """Read lines of the characters that it is trained on. `read` has one for digits.

    It writes made-up rows with the training images, cuts them as it would a picture, and fits
    "conv-kelm" to tell the characters from wrong cuts and from marks.

    Parameters
    ----------
    n_rows : int, default=4000
        The number of made-up rows, of about five characters each.
    n_hidden : int, default=16000
        The number of examples that the kernel keeps.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where its network runs. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    characters_ : list of str
        The labels, as text.
    network_ : ImageClassifier
        It classes each candidate.

    Examples
    --------
    >>> import lae
    >>> X, y, *_ = lae.load_dataset("mnist")
    >>> reader = lae.Reader(n_rows=100).fit(X[:300], y[:300])  # a rough one, in seconds
    >>> lines = reader.read("photo.jpg")
    """

    def __init__(
        self,
        n_rows: int = 4000,
        *,
        n_hidden: int = 16_000,
        random_state: Any = None,
        verbose: bool = False,
        device: str = "cpu",
    ) -> None:
        self.n_rows = n_rows
        self.n_hidden = n_hidden
        self.random_state = random_state
        self.verbose = verbose
        self.device = device

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Learn to read these characters. With the defaults it takes about a minute.

        Parameters
        ----------
        X : sequence of paths, Pillow images or arrays
            A picture of one character each: like MNIST's, or on paper.
        y : array of shape (n,)
            The characters.

        Returns
        -------
        self
        """
        check_count("n_rows", self.n_rows)
        check_count("n_hidden", self.n_hidden)
        check_classification_targets(y := np.asarray(y))
        if len(X) != len(y):
            raise ValueError(f"X holds {len(X)} images, but y holds {len(y)} labels")
        if len(np.unique(y)) < 2:
            raise ValueError("a reader needs two characters or more")
        glyphs, (labels, classes) = _as_glyphs(X), np.unique(y, return_inverse=True)
        is_inked = glyphs.any(axis=(1, 2))
        if len(blank := np.delete(labels, classes[is_inked])):
            raise ValueError(f"no picture of {blank.tolist()} holds a character")
        glyphs, classes = glyphs[is_inked], classes[is_inked]
        by_class = [glyphs[classes == index] for index in range(len(labels))]
        self.characters_, rng = labels.astype(str).tolist(), generator(self.random_state)
        writers = [
            delayed(Writer(_some(by_class, rng), self.characters_, rng.spawn(1)[0]).examples)(
                rows.stop - rows.start
            )
            for rows in slices(self.n_rows, _ROWS_A_TASK)
        ]
        with showing_progress(self.verbose):
            # In processes, since small images leave threads waiting for the interpreter.
            made = Parallel(thread_count() if len(writers) > 4 else 1, return_as="generator")(
                writers
            )
            canvases, targets = zip(*shown(made, "making up rows", len(writers)), strict=True)
        network = make_model(
            "conv-kelm", n_hidden=self.n_hidden, stretch=True, deskew=True, canvas=SHAPE
        )
        network.set_params(random_state=int(rng.integers(2**31)), verbose=self.verbose)
        network.set_params(device=self.device)
        network.fit(np.concatenate([glyphs, *canvases]), np.concatenate([classes, *targets]))
        self.network_ = network._frozen()
        return self

    def read(self, picture: Any) -> list[Line]:
        """Read the lines in a picture.

        Parameters
        ----------
        picture : path, Pillow image or array of shape (height, width[, channels])

        Returns
        -------
        list of Line
            From the top down. Each has its `text`, the `probability` that all of it is right, its
            `characters`, and the text `with_marks`, a · for each point or dash. A character has a
            `text`, a `probability` and a `box`: (left, top, right, bottom) in pixels.
        """
        check_is_fitted(self)
        picture = pictures.as_picture(picture)
        ink = find_ink(picture, _PIXELS)
        zoom = picture.width / ink.shape[1]
        marks, lines, explained = Marks.of(ink > EDGE), [], 0.0
        if np.count_nonzero(marks.height > 4) > MOST_MARKS:
            raise ValueError(f"it holds over {MOST_MARKS:,} marks: crop it to the writing")
        for chosen in lines_of(marks):
            cut_out, (top, left) = marks.cut_out(ink, chosen)
            pieces = Pieces(cut_out, marks.character_height(chosen))
            if len(pieces.starts):
                boxes = pieces.boxes * np.tile(np.divide(cut_out.shape, pieces.ink.shape)[::-1], 2)
                boxes = (boxes + np.tile([left, top], 2)) * zoom
                boxes = np.rint(boxes).clip(0, picture.size * 2).astype(int)
                line, share = self._line(pieces, boxes, zoom * dashes_in(marks, chosen))
                lines += [line] * bool(line.characters)
                explained += share * marks.area[chosen].sum() / marks.area.sum()
        # Among much that is no writing, something always looks like a character.
        trust = min(1.0, float(explained) / _EXPLAINED)
        return [line._replace(probability=trust * line.probability) for line in lines]

    def _line(self, pieces: Pieces, boxes: np.ndarray, dashes: np.ndarray) -> tuple[Line, float]:
        """With the share of its ink that the reading explains."""
        network, n_characters = snapshot(self.network_), len(self.characters_)
        network.device = self.device
        logits = network.decision_function(pieces.canvases()) / network.temperature_
        logs = np.full((len(logits), n_characters + 2), -np.inf)
        logs[:, network.classes_] = log_softmax(logits, axis=1)  # MARK counts from the end
        best, classes = logs[:, : MARK + 1].max(axis=1), logs[:, : MARK + 1].argmax(axis=1)
        # By their ink, so that a path gains nothing from taking fewer candidates.
        shares = pieces.totals(pieces.marks.area) / _USUAL_AREA
        scores, is_character = shares * best - _CUT * pieces.are_cut, classes < n_characters
        path, lead = best_path(pieces.starts, pieces.stops, scores, is_character)
        is_read = is_character[path]
        characters = [
            Character(self.characters_[classes[k]], exp(best[k]), (*boxes[k].tolist(),))
            for k in np.compress(is_read, path)
        ]
        probability = exp(_SHARED_DOUBT * best[path] @ np.where(is_read, 1, shares[path]))
        # Two characters that touch can pass for a sure one, and only the rival path shows it.
        probability *= float(expit(_LEAD * lead))
        explained = np.average(np.exp(best[path]) * is_read, weights=shares[path])
        texts = iter(_spaced(characters))
        parts = [
            next(texts) if read else "·" * bool(shares[k] > _SPECK)
            for k, read in zip(path, is_read, strict=True)
        ]
        marked = "".join(map(_with_dashes, parts, boxes[path], repeat(dashes)))
        text, with_marks = "".join(np.compress(is_read, parts)), re.sub("·+", "·", marked)
        return Line(text, probability, (*characters,), with_marks), explained


def _with_dashes(text: str, box: np.ndarray, dashes: np.ndarray) -> str:
    """A dash that all but touches a character is read as a part of it."""
    places = (dashes - box[0]) / max(box[2] - box[0], 1)
    before, after = ("·" * bool((np.abs(places - end) < 0.2).any()) for end in (0.2, 0.8))
    return f"{' ' * text.startswith(' ')}{before}{text.lstrip()}{after}"


def _spaced(characters: list[Character]) -> list[str]:
    """Their texts, with a space before each that starts another number."""
    if len(characters) < 2:
        return [each.text for each in characters]
    left, top, right, bottom = np.array([each.box for each in characters]).T
    gaps = (left[1:] - right[:-1]) / np.quantile(bottom - top, 0.75)
    usual = np.quantile(gaps, 0.3) if len(gaps) > 1 else 1
    spaces = np.where(gaps > max(_GAP, _UNUSUAL * usual), " ", "")
    return [space + each.text for space, each in zip(["", *spaces], characters, strict=True)]


def _as_glyphs(X: Any) -> np.ndarray:
    if getattr(X, "shape", ())[1:] == SHAPE and ink_box(X[:: 1 + len(X) // 64]) == BOX:
        return stretched(X.reshape(len(X), -1)).round().astype(np.uint8).reshape(X.shape)
    return np.array([find_character(image).pixels for image in X])


def _some(by_class: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Enough of each class for one task."""
    count = 1 + 20 * _ROWS_A_TASK // len(by_class)
    return [images[rng.permutation(len(images))[:count]] for images in by_class]
