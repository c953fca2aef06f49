"""The public functions: `certify`, `certify_sets` and `certify_multiclass`."""

import logging
from typing import Any, Literal

from certsep.claims.envelope import Json
from certsep.claims.separability.collection import Certificates
from certsep.claims.separability.prove import prove
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.tasks import Batch, tasks_of
from certsep.claims.stored import notes_about
from certsep.errors import InputError, UndecidedError
from certsep.exact.convert import as_matrix
from certsep.network import Network
from certsep.network.model import fitted_to
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import quoted
from certsep.search.options import Options

_Norm = float | Literal["inf"]
_Margin = Literal["auto", "exact", "bounds", "skip"]
_Solver = Literal["auto", "highs", "cvxpy"]


@shows_progress
def certify(
    X: Any,
    y: Any,
    *,
    network: Network | None = None,
    norm: _Norm = 2,
    fit_intercept: bool = True,
    margin: _Margin = "auto",
    solver: _Solver = "auto",
    time_limit: float | None = None,
) -> Certificate:
    """Prove whether two classes are strictly linearly separable, and with what margin.

    With signs s, the margin is ``max over (w, b) of min over i of s_i (w·x_i + b) / ‖w‖*``, where
    ``‖·‖*`` is the dual of `norm`. It is half the distance between the classes' convex hulls.

    Parameters
    ----------
    X : array, list of rows or data frame, of shape (n_rows, n_columns)
        Real numbers, each taken as stored: a float at its binary value, and an int, Fraction or
        Decimal at its exact one.
    y : sequence of length n_rows
        Two distinct labels. The one that sorts last is the positive class.
    network : Network, optional
        Decide the network's outputs, in real arithmetic, instead of X itself. After a sigmoid or
        tanh layer the margin has only bounds, and the answer may be undecided. To verify a
        network's own predictions, use `certify_classifier`.
    norm : 1, 2 or inf
        The norm on the data.
    fit_intercept : bool
        If False, the plane passes through the origin.
    margin : {"auto", "exact", "bounds", "skip"}
        ``"bounds"`` proves the margin within 1e-9 of itself, and ``"skip"`` stops at the first
        proof of the verdict. ``"auto"`` is exact unless the support is very large.
    solver : {"auto", "highs", "cvxpy"}
        What proposes the support. The verdict and an exact margin never depend on it.
    time_limit : float, optional
        Seconds to search for.

    Returns
    -------
    Certificate
        For either verdict, already verified.

    Raises
    ------
    InputError
        If the data or an option cannot be used.
    UndecidedError
        If a limit on time or precision is reached; its ``partial`` holds what was proved.

    Examples
    --------
    >>> certificate = certify([[1, 1], [1, 1.5], [1.5, 1], [2, 2]], ["yes", "no", "no", "no"])
    >>> certificate.separable
    True
    >>> certificate.margin.lower_squared, certificate.margin.is_exact
    (Fraction(1, 32), True)
    """
    options = Options.of(norm, fit_intercept, margin, solver, time_limit)
    deadline = Deadline(options.time_limit)
    return _certify(Problem.of(X, y), network, options, deadline, notes_about(X))


@shows_progress
def certify_sets(
    positive: Any,
    negative: Any,
    *,
    network: Network | None = None,
    norm: _Norm = 2,
    fit_intercept: bool = True,
    margin: _Margin = "auto",
    solver: _Solver = "auto",
    time_limit: float | None = None,
) -> Certificate:
    """Certify two sets of points, with the options of `certify`.

    The certificate is about the positive rows followed by the negative rows, labelled 1 and 0.

    Examples
    --------
    >>> certificate = certify_sets([[0, 0], [2, 2]], [[0, 2], [3, 0]])
    >>> certificate.separable
    False
    >>> dict(certificate.weights)
    {0: Fraction(2, 5), 1: Fraction(3, 5), 2: Fraction(3, 5), 3: Fraction(2, 5)}
    """
    options = Options.of(norm, fit_intercept, margin, solver, time_limit)
    deadline = Deadline(options.time_limit)
    sets = as_matrix(positive, "the positive set"), as_matrix(negative, "the negative set")
    notes = notes_about(positive, negative)
    return _certify(Problem.of_sets(*sets), network, options, deadline, notes)


@shows_progress
def certify_multiclass(
    X: Any,
    y: Any,
    scheme: Literal["ovo", "ovr"] = "ovo",
    *,
    network: Network | None = None,
    norm: _Norm = 2,
    fit_intercept: bool = True,
    margin: _Margin = "auto",
    solver: _Solver = "auto",
    time_limit: float | None = None,
    executor: Any = None,
) -> Certificates:
    """Certify every pair of classes, or each class against the rest, with `certify`'s options.

    Parameters
    ----------
    scheme : {"ovo", "ovr"}
        ``"ovo"`` gives ``{(a, b): certificate}`` for a before b. ``"ovr"`` gives
        ``{a: certificate}``, whose classes are ``(None, a)``.
    time_limit : float, optional
        Seconds for each certificate.
    executor : concurrent.futures.Executor or Dask client, optional
        Where to run them.

    Returns
    -------
    dict
        Which also has ``to_frame``, ``plot`` and ``report``, and prints as a grid.

    See Also
    --------
    certify_joint : One argmax layer may get every row right although classes overlap the rest.

    Examples
    --------
    >>> X, y = [[0], [1], [3]], ["a", "b", "c"]
    >>> {pair: str(each.margin) for pair, each in certify_multiclass(X, y).items()}
    {('a', 'b'): '0.5', ('a', 'c'): '1.5', ('b', 'c'): '1'}
    >>> certify_multiclass(X, y, "ovr")["b"]
    <Certificate: b and the rest are not linearly separable>
    """
    options, problem = Options.of(norm, fit_intercept, margin, solver, time_limit), Problem.of(X, y)
    network = features_for(problem, network)
    tasks = tasks_of(problem, scheme, [len(network)])
    batch = Batch(problem, network, options, tasks, notes_about(X))
    found = {}
    for task, proved, limit in batch.answers(executor, Deadline()):
        key = batch.key(task)
        if limit or proved.certificate is None:
            raise UndecidedError(f"for {quoted(key)}, {limit}", proved)
        found[key] = proved.certificate
    return Certificates(found.items(), batch)


def _certify(
    problem: Problem, network: Network | None, options: Options, deadline: Deadline, notes: Json
) -> Certificate:
    return prove(problem.only_pair(), features_for(problem, network), options, deadline, notes)


def features_for(problem: Problem, network: object) -> Network:
    """Take a user's network. A fitted classifier may be meant to be verified, so say it is not."""
    if hasattr(network, "classes_"):
        hint = "to verify its own predictions, use certify_classifier"
        if hasattr(network, "coef_"):
            raise InputError(f"a {type(network).__name__} is no network; {hint}")
        logging.getLogger("certsep").warning("this asks about the classifier's outputs; %s", hint)
    return fitted_to(problem.points, network)
