"""The public functions: `certify`, `certify_sets` and `check`."""

from __future__ import annotations

from typing import Any, Literal, overload

from certsep.cell_certificate import CellCertificate, CellClaim
from certsep.certificate import Certificate, Claim
from certsep.errors import InputError
from certsep.exact.convert import as_matrix
from certsep.network import Network, fitted_to
from certsep.problem import Problem
from certsep.prove.cells import verify_cells
from certsep.prove.options import Options
from certsep.prove.run import prove
from certsep.prove.verify import verify
from certsep.watch import Watch

_Norm = float | Literal["inf"]
_Margin = Literal["auto", "exact", "bounds", "skip"]
_Solver = Literal["auto", "highs", "cvxpy"]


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
        tanh layer the margin has only bounds, and the answer may be undecided.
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
    watch = Watch(options.time_limit)
    return _certify(Problem.of(X, y), network, options, watch)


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
    watch = Watch(options.time_limit)
    sets = as_matrix(positive, "the positive set"), as_matrix(negative, "the negative set")
    return _certify(Problem.of_sets(*sets), network, options, watch)


@overload
def check(certificate: Certificate, X: Any, y: Any, network: Network | None = None) -> Claim: ...
@overload
def check(
    certificate: CellCertificate, X: Any, y: Any, network: Network | None = None
) -> CellClaim: ...
def check(
    certificate: Certificate | CellCertificate, X: Any, y: Any, network: Network | None = None
) -> Claim | CellClaim:
    """Confirm that a certificate proves its claim about this data and network.

    Returns
    -------
    Claim
        What was proved: ``separable``, ``classes``, ``margin`` and ``fit_intercept``. A
        `CellCertificate` gives its `CellClaim`, once the rows are seen to lie in their cells too.

    Raises
    ------
    InvalidCertificateError
        Naming the condition that fails, and the row where there is one.

    Examples
    --------
    >>> X, y = [[0], [1], [4]], ["a", "a", "b"]
    >>> print(check(certify(X, y), X, y))
    a and b are linearly separable; the maximum margin is 1.5 (exact)
    """
    if not isinstance(certificate, Certificate | CellCertificate):
        raise InputError(
            f"expected a Certificate, not {type(certificate).__name__}; "
            "Certificate.load reads one from a file"
        )
    problem = Problem.of(X, y)
    network = fitted_to(problem.points, network)
    if isinstance(certificate, CellCertificate):
        return verify_cells(certificate, problem, network, Watch())
    return verify(certificate, problem, network, Watch())


def _certify(
    problem: Problem, network: Network | None, options: Options, watch: Watch
) -> Certificate:
    return prove(problem.only_pair(), fitted_to(problem.points, network), options, watch, {})
