"""One argmax layer for all classes, beside scikit-learn's unproved solvers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from isolation import Answer, Task, measure
from workloads import Data, public

import certsep

MARGIN_SECONDS = 300


def digits() -> Data:
    """Take scikit-learn's 1,797 digits of 8 x 8 pixels."""
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return X, y


def all_of_mnist(part: str) -> Data:
    """Take all ten digits, as raw pixels."""
    with np.load(public("mnist.npz")) as arrays:
        return arrays[f"X_{part}"].reshape(-1, 784), arrays[f"y_{part}"]


def proved(X: np.ndarray, y: np.ndarray, margin: Any = "auto") -> Answer:
    """Certify, and keep what a time limit leaves."""
    try:
        found = certsep.certify_joint(X, y, margin=margin, time_limit=MARGIN_SECONDS)
    except certsep.UndecidedError as error:
        found = error.partial.certificate
    return lambda: f"{found.margin or 'inseparable'!r}, {len(found.weights)} weights"


def crammer_singer(X: np.ndarray, y: np.ndarray) -> Answer:
    """Solve for the margin with LIBLINEAR, whose intercepts are made nearly free."""
    from sklearn.svm import LinearSVC

    model = LinearSVC(multi_class="crammer_singer", C=1e3, intercept_scaling=100).fit(X, y)
    return partial(_margin_of, model, X, y)


def softmax(X: np.ndarray, y: np.ndarray) -> Answer:
    """Seek a separating layer by unpenalised logistic regression."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=np.inf, max_iter=1000).fit(X / 255, y)
    return lambda: f"{int((model.predict(X / 255) != y).sum())} rows wrong"


def _margin_of(model: object, X: np.ndarray, y: np.ndarray) -> str:
    found = certsep.certify_classifier(model, X, y, margin="skip")
    return f"{len(found.wrong_rows)} rows wrong, margin {found.margin}"


_test, _train = partial(all_of_mnist, "test"), partial(all_of_mnist, "train")
JOBS: dict[str, tuple[Callable[[], Data], Callable[..., Answer]]] = {
    "digits": (digits, proved),
    "digits-liblinear": (digits, crammer_singer),
    "test-verdict": (_test, partial(proved, margin="skip")),
    "test-softmax": (_test, softmax),
    "train": (_train, proved),
    "test-margin": (_test, partial(proved, margin="bounds")),
    "test-exact": (_test, partial(proved, margin="exact")),
}


def _prepare(name: str) -> Task:
    load, job = JOBS[name]
    X, y = digits()
    certsep.certify_joint(X[:200], y[:200])  # for the imports
    return partial(job, *load())


def joint(*names: str) -> None:
    """Time `certify_joint` on scikit-learn's digits and on MNIST."""
    for name in names or JOBS:
        result = measure(partial(_prepare, name), limit=2 * MARGIN_SECONDS)
        print(f"{name}: {result}", flush=True)
