"""The list of every kind of claim, through which any certificate is read and checked."""

from typing import Any, overload

from certsep.claims.cells import result as cells
from certsep.claims.cells.claim import CellClaim
from certsep.claims.cells.result import CellCertificate
from certsep.claims.classifier import result as classifier
from certsep.claims.classifier.claim import ClassifierClaim
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.envelope import Question, Result, proof_of, result_in
from certsep.claims.fewest_errors import result as fewest_errors
from certsep.claims.fewest_errors.claim import ErrorsClaim
from certsep.claims.fewest_errors.result import FewestErrors
from certsep.claims.fields import Fields, parse
from certsep.claims.joint import result as joint
from certsep.claims.joint.claim import JointClaim
from certsep.claims.joint.result import JointCertificate
from certsep.claims.kernel import require
from certsep.claims.regression import result as regression
from certsep.claims.regression.claim import SeparationClaim
from certsep.claims.regression.inputs import design_for
from certsep.claims.regression.result import Separation
from certsep.claims.separability import result as separability
from certsep.claims.separability.bundle import BUNDLE, certificates_in
from certsep.claims.separability.claim import Claim, layers_of
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.short import with_data
from certsep.errors import InputError, InvalidCertificateError
from certsep.exact.arguments import several
from certsep.network import Network
from certsep.network.model import fitted_to
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.files import PathLike, read_bytes

QUESTIONS = [
    separability.QUESTION,
    regression.QUESTION,
    cells.QUESTION,
    joint.QUESTION,
    classifier.QUESTION,
    fewest_errors.QUESTION,
]


@overload
def check(certificate: Certificate, X: Any, y: Any, network: Network | None = None) -> Claim: ...
@overload
def check(
    certificate: CellCertificate, X: Any, y: Any, network: Network | None = None
) -> CellClaim: ...
@overload
def check(
    certificate: JointCertificate, X: Any, y: Any, network: Network | None = None
) -> JointClaim: ...
@overload
def check(
    certificate: ClassifierCertificate, X: Any, y: Any, network: Network | None = None
) -> ClassifierClaim: ...
@overload
def check(
    certificate: FewestErrors, X: Any, y: Any, network: Network | None = None
) -> ErrorsClaim: ...
@overload
def check(
    certificate: Separation,
    X: Any,
    y: Any = None,
    *,
    categorical: Any = (),
    sample_weight: Any = None,
    data: Any = None,
    order: Any = None,
) -> SeparationClaim: ...
def check(
    certificate: Result[Any, Any],
    X: Any,
    y: Any = None,
    network: Network | None = None,
    *,
    categorical: Any = (),
    sample_weight: Any = None,
    data: Any = None,
    order: Any = None,
) -> Any:
    """Confirm that a certificate proves its claim about this data and network.

    Returns
    -------
    Claim
        What was proved: ``separable``, ``classes``, ``margin`` and ``fit_intercept``. A
        `CellCertificate` gives its `CellClaim`, once the rows are seen to lie in their cells too.
        A result of `detect_separation`, with the same arrays, formula or model and the same
        options, gives its ``kind``, ``separated_rows``, ``ruled_out`` and ``coefficients``. One of
        `fewest_errors` gives ``lower``, ``upper`` and ``rows``.

    Raises
    ------
    InvalidCertificateError
        Naming the condition that fails, and the row where there is one.

    Examples
    --------
    >>> from certsep import certify
    >>> X, y = [[0], [1], [4]], ["a", "a", "b"]
    >>> print(check(certify(X, y), X, y))
    a and b are linearly separable; the maximum margin is 1.5 (exact)
    """
    question, proof = question_of(certificate), proof_of(certificate)
    if question.is_regression:
        if network is not None:
            raise InputError("a regression's certificate is about the data itself, with no network")
        options = {"categorical": categorical, "sample_weight": sample_weight, "order": order}
        return question.verify(proof, design_for(proof.claim, X, y, data=data, **options))
    if data is not None or order is not None:
        raise InputError("data and order go only with a result of detect_separation")
    if sample_weight is not None or several(categorical):
        raise InputError("categorical and sample_weight go only with a result of detect_separation")
    problem = Problem.of(X, y)
    return question.verify(proof, problem, fitted_to(problem.points, network), Deadline())


def question_of(result: object) -> Question:
    """Return the kind of claim that a result makes."""
    for question in QUESTIONS:
        if isinstance(result, question.result):
            return question
    raise InputError(
        f"expected a Certificate, not {type(result).__name__}; "
        "Certificate.load reads one from a file, or a tuple of them to check in turn"
    )


def read_certificate(path: PathLike) -> Any:
    """Read a certificate or a bundle of them, holding it to the format's first condition."""
    data = read_bytes(path)
    try:
        fields = Fields(document := parse(data))
        is_bundle = document.get("format") == BUNDLE
        if is_bundle:
            return certificates_in(fields, [separability.QUESTION, joint.QUESTION])
        return result_in(fields, QUESTIONS)
    except (ValueError, RecursionError) as error:
        raise InvalidCertificateError("form", f"{path} is malformed: {error}") from None


def read_verified(path: PathLike, X: Any, y: Any, network: Network | None) -> Any:
    """Read and check a certificate or a bundle, so that short witnesses can be written out."""
    if X is None or y is None:
        raise InputError("to check a certificate as it is loaded, give both X and y")
    found = read_certificate(path)
    if not isinstance(found, Certificate | tuple):
        check(found, X, y, network)
        return found
    problem = Problem.of(X, y)
    whole = fitted_to(problem.points, network)
    if isinstance(found, Certificate):
        return Certificate(with_data(proof_of(found), problem, whole))
    proofs = [(proof := proof_of(each), layers_of(proof.claim)) for each in found]
    deepest = max(layers for _, layers in proofs)
    require(deepest <= len(whole), "layers", f"the network lacks layer {deepest}")
    if isinstance(found[0], JointCertificate):  # it has no short witness to write out
        for proof, layers in proofs:
            joint.QUESTION.verify(proof, problem, whole[:layers], Deadline())
        return found
    return tuple(Certificate(with_data(proof, problem, whole[:layers])) for proof, layers in proofs)
