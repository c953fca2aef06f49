"""The public function `certify_joint`."""

from typing import Any, Literal

from certsep.claims.joint.prove import prove
from certsep.claims.joint.result import JointCertificate
from certsep.claims.joint.rows import Sample
from certsep.claims.separability.api import features_for
from certsep.claims.stored import notes_about
from certsep.network.model import Network
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.search.options import Options


@shows_progress
def certify_joint(
    X: Any,
    y: Any,
    *,
    network: Network | None = None,
    fit_intercept: bool = True,
    margin: Literal["auto", "exact", "bounds", "skip"] = "auto",
    solver: Literal["auto", "highs", "cvxpy"] = "auto",
    time_limit: float | None = None,
) -> JointCertificate:
    """Prove whether one argmax layer can get every row right, and with what margin.

    A layer gives class k the score ``W[k] @ x + b[k]``. The joint margin is the greatest least lead
    of a row's own score over another, divided by ``√2 ‖W‖_F``. With two classes it is the margin of
    `certify`, and no row is nearer than it to a decision boundary.

    Parameters
    ----------
    X : array, list of rows or data frame, of shape (n_rows, n_columns)
    y : sequence of length n_rows
        From 2 to 100 distinct labels.
    network, fit_intercept, margin, solver, time_limit
        As in `certify`.

    Returns
    -------
    JointCertificate
        For either verdict, already verified. It has ``separable``, ``classes``, ``margin``,
        ``coef`` with one row a class, ``intercept``, ``rows``, ``weights`` and ``save``.

    Raises
    ------
    InputError
        If the data or an option cannot be used.
    UndecidedError
        If a limit on time or precision is reached; its ``partial`` holds what was proved.

    References
    ----------
    Crammer and Singer, On the algorithmic implementation of multiclass kernel-based vector
    machines, JMLR 2 (2001).

    Examples
    --------
    The middle class overlaps the rest, yet one layer tells all three apart.

    >>> certificate = certify_joint([[0], [1], [3]], ["a", "b", "c"])
    >>> certificate.separable, certificate.margin.lower_squared
    (True, Fraction(3, 28))
    >>> dict(certify_joint([[0], [1], [2], [9]], ["a", "b", "a", "c"]).weights)
    {(0, 'b'): Fraction(1, 4), (1, 'a'): Fraction(1, 2), (2, 'b'): Fraction(1, 4)}
    """
    options = Options.of(2, fit_intercept, margin, solver, time_limit)
    deadline, problem = Deadline(options.time_limit), Problem.of(X, y)
    sample, notes = Sample.whole(problem), notes_about(X)
    return prove(sample, features_for(problem, network), options, deadline, notes)
