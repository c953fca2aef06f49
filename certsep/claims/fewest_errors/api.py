"""The public function `fewest_errors`."""

from typing import Any

from certsep.claims.fewest_errors.prove import prove
from certsep.claims.fewest_errors.result import FewestErrors
from certsep.claims.stored import notes_about
from certsep.exact.arguments import whole
from certsep.network import Network
from certsep.network.model import fitted_to
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.search.options import seconds


@shows_progress
def fewest_errors(
    X: Any,
    y: Any,
    *,
    network: Network | None = None,
    effort: int | None = None,
    time_limit: float | None = None,
) -> FewestErrors:
    """Prove bounds on the fewest rows that any plane gets wrong.

    With signs s, that is ``min over (w, b) of the number of i with s_i (w·x_i + b) <= 0``. It is
    also the fewest rows to remove, or labels to flip, for the classes to be separable. The problem
    is NP-hard, so the answer is an interval, which closes if the effort allows.

    Parameters
    ----------
    X, y, network
        As in `certify`. There must be two classes.
    effort : int, optional
        The steps of the simplex method to search for. The default is 700,000, or fewer on a table
        of over 100,000 cells.
    time_limit : float, optional
        Seconds to search for. When they are up, the interval so far is verified and returned.

    Returns
    -------
    FewestErrors
        Already verified, with ``lower``, ``upper``, ``is_exact``, a plane in ``coef`` and
        ``intercept``, and the ``rows`` that it gets wrong, worst first.

    Raises
    ------
    InputError
        If the data or an option cannot be used.

    References
    ----------
    Chinneck, Fast heuristics for the maximum feasible subsystem problem, INFORMS J. Comput. (2001).

    Pfetsch, Branch-and-cut for the maximum feasible subsystem problem, SIAM J. Optim. (2008).

    Examples
    --------
    >>> found = fewest_errors([[0], [1], [2], [3], [4], [5], [6]], [0, 1, 0, 0, 1, 1, 1])
    >>> found.lower, found.upper, found.rows
    (1, 1, (1,))
    >>> -found.intercept / found.coef[0]
    Fraction(7, 2)
    """
    steps = None if effort is None else whole("effort", effort, 0)
    deadline, problem = Deadline(seconds(time_limit)), Problem.of(X, y)
    return prove(
        problem.only_pair(), fitted_to(problem.points, network), steps, deadline, notes_about(X)
    )
