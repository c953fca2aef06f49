"""The public function `margin_rows`, for each kind of certificate that has a margin."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from certsep.claims.classifier.claim import layer_of
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.classifier.verify import features_of
from certsep.claims.envelope import proof_of
from certsep.claims.joint.result import JointCertificate
from certsep.claims.joint.rows import Sample
from certsep.claims.registry import question_of
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.rows import filtered_system
from certsep.claims.separability.short import plane_of, with_support
from certsep.claims.separability.verify import pair_of
from certsep.errors import InputError
from certsep.exact.argmax import ArgmaxSystem, Rivals
from certsep.exact.system import Plane
from certsep.network.model import Network, fitted_to, graph_of
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline


def margin_rows(
    certificate: Certificate | JointCertificate | ClassifierCertificate,
    X: Any,
    y: Any,
    network: Network | None = None,
) -> tuple[int, ...]:
    """Return every row that lies at exactly the margin, where `weights` names only enough of them.

    The rows are those nearest the certificate's own plane, layer or classifier. For two classes in
    norm 2 the best plane is unique; otherwise another that is as good may touch other rows.

    Parameters
    ----------
    certificate
        A result of `certify`, `certify_joint` or `certify_classifier` that has an exact margin.
    X, y, network
        As for `check`, which the certificate must pass.

    Returns
    -------
    tuple of int
        Positions in X, in increasing order.

    Raises
    ------
    InputError
        If the certificate has no margin, or only bounds on it.
    InvalidCertificateError
        If it does not prove its claim about this data.

    Examples
    --------
    >>> from certsep import certify
    >>> X, y = [[0, 0], [0, 1], [2, 0], [2, 1], [5, 5]], ["a", "a", "b", "b", "b"]
    >>> margin_rows(certify(X, y), X, y)
    (0, 1, 2, 3)
    """
    if not isinstance(certificate, Certificate | JointCertificate | ClassifierCertificate):
        raise InputError(
            "expected a result of certify, certify_joint or certify_classifier, "
            f"not {type(certificate).__name__}"
        )
    if certificate.margin is None:
        raise InputError("this certificate has no margin, so no row lies at it")
    if not certificate.margin.is_exact:
        raise InputError('this certificate only bounds the margin; margin="exact" asks for more')
    problem = Problem.of(X, y)
    whole = fitted_to(problem.points, network)
    question_of(certificate).verify(proof_of(certificate), problem, whole, Deadline())
    sample, features, layer = _as_layer(certificate, problem, whole)
    if not graph_of(features).is_rational:
        raise InputError("ties cannot be decided after a sigmoid or tanh layer")
    points = filtered_system(sample.points, features, True, Deadline())
    nearest = ArgmaxSystem.of(points, sample.rivals).nearest_points(layer)
    return tuple(sample.points.rows[nearest].tolist())


def _as_layer(
    certificate: Certificate | JointCertificate | ClassifierCertificate,
    problem: Problem,
    network: Network,
) -> tuple[Sample, Network, Plane]:
    """Return a verified certificate's rows, what gives their features, and its argmax layer."""
    if isinstance(certificate, ClassifierCertificate):
        claim = proof_of(certificate).claim
        sample = Sample.of(problem, claim.classes)
        return sample, features_of(claim, network), layer_of(claim.scores.table())
    if isinstance(certificate, JointCertificate):
        layer = cast(Plane, proof_of(certificate).witness.plane)
        return Sample.of(problem, certificate.classes), network, layer
    proof = proof_of(certificate)
    pair = pair_of(proof.claim, problem)
    plane = cast(
        Plane, plane_of(replace(proof, witness=with_support(proof.witness, pair, network)))
    )
    rivals = Rivals((pair.signs > 0).astype(np.intp), 2)
    sample = Sample(pair.classes, replace(pair, signs=np.abs(pair.signs)), rivals)
    return sample, network, Plane((0,) * len(plane.coef) + plane.coef, (0, plane.intercept))
