"""The public function `certify_classifier`."""

from typing import Any, Literal

from certsep.claims.classifier.inputs import classifier_of
from certsep.claims.classifier.prove import prove
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.stored import notes_about
from certsep.network.model import Network, fitted_to
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.search.options import Options


@shows_progress
def certify_classifier(
    classifier: Any,
    X: Any,
    y: Any,
    *,
    network: Network | None = None,
    norm: float | Literal["inf"] = 2,
    margin: Literal["auto", "exact", "bounds", "skip"] = "auto",
    solver: Literal["auto", "highs", "cvxpy"] = "auto",
    time_limit: float | None = None,
) -> ClassifierCertificate:
    """Prove which rows a classifier gets wrong, what its margin is, and what the best one is.

    Scores are ``coef @ x + intercept`` in real arithmetic, and a tie is wrong. With two classes the
    margin is the least distance to the plane. With more it is the least lead of a row's own score
    over another, divided by ``√2 ‖W‖_F``, where W is `coef` less its mean row.

    Parameters
    ----------
    classifier : (coef, intercept), fitted classifier of scikit-learn, or Network
        As in scikit-learn, there is one score for each class in sorted order or, for two classes,
        one score that is positive on the second. A model of scikit-learn must be linear or an MLP.
        A network's last layer gives the scores, and its other layers their features.
    X : array, list of rows or data frame, of shape (n_rows, n_columns)
    y : sequence of length n_rows
    network : Network, optional
        Layers that come before the classifier.
    norm : 1, 2 or inf
        The norm on the features. More than two classes allow only 2.
    margin, solver, time_limit
        As in `certify`. The first two concern only the best margin.

    Returns
    -------
    ClassifierCertificate
        Already verified. It has ``wrong_rows``, ``margin``, which is None if any row is wrong,
        ``best``, which is None if the features are inseparable, ``classes`` and ``save``.

    Raises
    ------
    InputError
        If the classifier, the data or an option cannot be used.
    UndecidedError
        If a limit on time or precision is reached; its ``partial`` holds what was proved.

    Examples
    --------
    >>> X, y = [[0], [1], [5]], ["a", "a", "b"]
    >>> found = certify_classifier(([1], -2), X, y)
    >>> found.wrong_rows, str(found.margin), str(found.best)
    ((), '1', '2')
    >>> certify_classifier(([1], -1), X, y).wrong_rows
    (1,)
    """
    options = Options.of(norm, True, margin, solver, time_limit)
    deadline, problem = Deadline(options.time_limit), Problem.of(X, y)
    given = classifier_of(classifier, fitted_to(problem.points, network))
    return prove(given, problem, range(len(problem.classes)), options, deadline, notes_about(X))
