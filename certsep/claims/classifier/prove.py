"""One run, from a classifier and labelled points to a verified certificate."""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from certsep.claims.classifier import wrong_rows
from certsep.claims.classifier.claim import (
    ClassifierClaim,
    ClassifierWitness,
    layer_of,
    squared_unit,
)
from certsep.claims.classifier.inputs import Classifier
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.classifier.verify import greatest_lead, system_of, verify_witness
from certsep.claims.envelope import Proof, Result, own_certificate, proof_of
from certsep.claims.joint import prove as joint
from certsep.claims.joint.rows import Sample
from certsep.claims.margin import Margin, Partial
from certsep.claims.separability import prove as pairs
from certsep.errors import InputError, UndecidedError
from certsep.network.model import Network, first_precision, graph_of
from certsep.problem import Label, Problem
from certsep.runtime.deadline import Deadline, OutOfTimeError
from certsep.runtime.limits import MAX_PRECISION
from certsep.search import tuning
from certsep.search.options import Options


@np.errstate(under="ignore")
def prove(
    classifier: Classifier,
    problem: Problem,
    codes: Sequence[int],
    options: Options,
    deadline: Deadline,
    notes: Mapping[str, Any],
) -> ClassifierCertificate:
    """Judge a classifier on the classes with these codes. The notes join the certificate's."""
    labels, features = tuple(problem.classes[code] for code in codes), classifier.features
    sample = Sample.of(problem, classifier.classes_for(problem, labels))
    if len(sample.classes) > 2 and options.norm != 2:
        raise InputError("with more than two classes, the margin is in norm 2 only")
    try:
        claim, witness = _judge(classifier, sample, options.norm, deadline)
    except OutOfTimeError as error:
        limit = deadline.explain(error)
        raise UndecidedError(f"{limit} before anything was proved", Partial()) from None
    with own_certificate():
        verify_witness(claim, witness, sample, features, Deadline(show=deadline.show))
    best, unsettled = _best(problem, codes, labels, features, options, deadline)
    if best is not None:
        claim = dataclasses.replace(claim, optimum=proof_of(best).claim)
        witness = dataclasses.replace(witness, best=best)
    notes = {"layers": len(features), "rows": len(sample.points.rows), **notes}
    proof = Proof(claim, witness, sample.digest(features), json.dumps(notes))
    if unsettled:
        partial = Partial(claim.margin, ClassifierCertificate(proof))
        raise UndecidedError(f"for the best margin, {unsettled}", partial)
    return ClassifierCertificate(proof)


def _judge(
    classifier: Classifier, sample: Sample, norm: float, deadline: Deadline
) -> tuple[ClassifierClaim, ClassifierWitness]:
    """Find the wrong rows, or else the margin. Irrational features get ever more places."""
    deadline.tick("scoring the rows")
    scores, features, _ = classifier
    graph, table = graph_of(features), scores.table()
    rivals = wrong_rows.in_floats(sample, table, graph)
    for precision in _precisions(sample, features, deadline):
        wrong_rows.settle(rivals, sample, table, graph, precision or 0, deadline)
        if (rivals == wrong_rows.UNSURE).any():
            continue
        if len(wrong := np.flatnonzero(rivals != wrong_rows.RIGHT)):
            rows, beaten_by = sample.named(sample.rivals.rows(wrong, rivals[wrong]))
            claim = ClassifierClaim(sample.classes, scores, len(features), norm, rows, None, None)
            return claim, ClassifierWitness((), beaten_by, precision, None)
        system = system_of(sample, table, features, precision, deadline)
        (least, at), unit = system.least_score(layer_of(table)), squared_unit(table, norm)
        margin = Margin(least**2 / unit, greatest_lead(system, table, [at])[0] ** 2 / unit, norm)
        if (
            margin.upper_squared <= tuning.TIGHT * margin.lower_squared
            or precision == MAX_PRECISION
        ):
            claim = ClassifierClaim(sample.classes, scores, len(features), norm, (), margin, None)
            return claim, ClassifierWitness(*sample.named([at]), precision, None)
    row = sample.points.rows[rivals.argmin()]
    limit = f"the limit of {MAX_PRECISION:,} bits of precision was reached"
    raise UndecidedError(f"{limit} before row {row} was told from a tie", Partial())


def _precisions(sample: Sample, features: Network, deadline: Deadline) -> Iterator[int | None]:
    if graph_of(features).is_rational:
        yield None
        return
    precision = first_precision(features, sample.points.points, tuning.FIRST_PLACES, deadline)
    while precision < MAX_PRECISION:
        yield precision
        precision *= 2
    yield MAX_PRECISION


def _best(
    problem: Problem,
    codes: Sequence[int],
    labels: Sequence[Label],
    features: Network,
    options: Options,
    deadline: Deadline,
) -> tuple[Result[Any, Any] | None, str | None]:
    """Return the certificate of the best margin, and the limit that it met if any."""
    try:
        if len(codes) == 2:
            return pairs.prove(problem.pair(*codes), features, options, deadline, {}), None
        return joint.prove(Sample.of(problem, labels), features, options, deadline, {}), None
    except UndecidedError as error:
        return error.partial.certificate, str(error)
