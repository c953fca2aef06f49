"""``certsep check``: confirm a certificate against its data, and say what it stands on."""

import contextlib
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import click

from certsep.claims.envelope import Json, Proof, Question, proof_of
from certsep.claims.registry import question_of, read_certificate
from certsep.claims.regression.design import Design
from certsep.claims.scope import Scope
from certsep.claims.separability.bundle import coverage, describe_coverage
from certsep.claims.separability.claim import PairProof, layers_of
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.options import json_option, option, refuse_options
from certsep.cli.reading_flags import Flags, as_typed
from certsep.cli.regression_inputs import (
    ROLES,
    Counts,
    model_in,
    model_options,
    read_claimed,
    with_noted_counts,
)
from certsep.cli.source import Source, with_source
from certsep.errors import InputError, InvalidCertificateError
from certsep.problem import class_names
from certsep.runtime.text import printable
from certsep.tables.dataset import details_of

# A confirmation says in words what these do, and --strict changes no meaning.
_UNSAID = ("layer", "no-intercept", "classes", "strict", "family", "order")


@click.command()
@click.argument("cert")
@with_source
@model_options
@option("--ignore-notes", "Read the data by the given flags alone.")
@json_option
def check(cert: str, source: Source, ignore_notes: bool, as_json: bool, **counts: Any) -> int:
    """Confirm that the certificate CERT, or every one in it, proves its claim about DATA.

    The data is read as the certificate's notes ask, unless a flag says otherwise. Anyone may have
    written them, so the answer says which rows, columns and layers it stands on. Give --network
    again if one was used.
    """
    try:
        request = Request.of(read_certificate(cert), source, counts, ignore_notes=ignore_notes)
        question, (claims, flags, _, covered) = request.question, request.run()
    except InvalidCertificateError as error:
        return rejected(error, as_json)
    results, lines = [], []
    for claim, scope in claims:
        lines.append(f"Confirmed: {question.confirmation(claim, scope)}")
        results.append(question.record(claim) | {"scope": asdict(scope)})
        if ignore_notes:  # it is a note that gives the labels their types
            results[-1]["classes"] = class_names(claim.classes)
    lines += [describe_coverage(entry, claims[0][1]) for entry in covered or ()]
    record = {"valid": True, "reading": as_typed(flags), "results": results, "coverage": covered}
    console.answer("\n".join(dict.fromkeys(lines)), record, as_json)
    return Exit.PROVED


def rejected(error: InvalidCertificateError, as_json: bool) -> int:
    """Say which condition a certificate fails."""
    fault = {"condition": error.condition, "row": error.row, "message": str(error)}
    record: Json = {"valid": False, "results": [], **fault}
    console.answer(f"Rejected. {printable(error)}", record, as_json)
    return Exit.REJECTED


class Confirmed(NamedTuple):
    """Claims that hold, and what they were held to."""

    claims: Sequence[tuple[Any, Scope]]
    flags: Flags  # that the data was read by
    data: Inputs | Design
    coverage: Sequence[Json] | None = None  # of a bundle


@dataclass(frozen=True)
class Request:
    """A certificate or a bundle, the notes that may be followed, and the flags that were given."""

    found: Any
    question: Question
    notes: Json
    given: Source
    counts: Counts

    @classmethod
    def of(cls, found: Any, source: Source, counts: Json, *, ignore_notes: bool) -> "Request":
        """Take what `read_certificate` found, with the values of `model_options`."""
        first = found[0] if isinstance(found, tuple) else found
        question, notes = question_of(first), {} if ignore_notes else first.notes
        if not question.is_regression:
            refuse_options(ROLES, "is for a regression's certificate")
        return cls(found, question, notes, source, model_in(counts))

    def run(self) -> Confirmed:
        """Read with the recorded flags and, if that fails, with the recorded guesses as well.

        In this order a file that was saved again in another way is still confirmed, and so is a
        certificate from a release that guessed differently.
        """
        confirm = self._confirm_regression if self.question.is_regression else self._confirm
        recorded = self.notes.get("reading")
        source = self.given.with_noted_flags(recorded)
        try:
            return confirm(source)
        except (InputError, InvalidCertificateError) as error:
            if (pinned := source.with_noted_guesses(recorded)) is not None:
                with contextlib.suppress(InputError, InvalidCertificateError):
                    return confirm(pinned)
            if isinstance(error, InputError) and source.flags != self.given.flags:
                asked = shlex.join(as_typed(source.flags))
                raise InputError(f"{error} (the certificate asks for {asked})") from None
            raise

    def _confirm(self, source: Source) -> Confirmed:
        inputs = Inputs.read(source, allows_all=True)
        inputs.announce()
        if not isinstance(self.found, tuple):
            return Confirmed([self._verify(proof_of(self.found), inputs)], source.flags, inputs)
        entries = enumerate(map(proof_of, self.found), start=1)
        claims = [self._verify_entry(proof, inputs, number) for number, proof in entries]
        covered = coverage([scope for _, scope in claims], len(inputs.problem.classes))
        return Confirmed(claims, source.flags, inputs, covered)

    def _confirm_regression(self, source: Source) -> Confirmed:
        proof, given, two = proof_of(self.found), self.given, self.notes.get("two_classes")
        if "successes" in self.counts:  # the given outcome outranks a noted one
            flags = {k: v for k, v in source.flags.items() if k != "label" or k in given.flags}
            source = replace(source, flags=flags)
        elif given.classes is None and isinstance(two, list) and list(map(type, two)) == [str, str]:
            source = replace(source, classes=two)
        has_label = "label" in given.flags or given.classes is not None
        counts = with_noted_counts(self.counts, self.notes.get("terms"), has_label=has_label)
        inputs, design = read_claimed(source, counts, proof.claim)
        inputs.announce()
        try:
            with console.killable():
                claim = self.question.verify(proof, design)
        except InvalidCertificateError as error:
            if error.condition == "digest":
                self._explain_digest(inputs)
            raise

        flags = {**source.flags, **counts}
        if not claim.fit_intercept and "formula" not in counts:
            flags["no-intercept"] = True
        rows = wanted = len(design.outcome.kept)
        if source.classes:
            flags["classes"] = source.classes
            wanted = int(inputs.problem.has_label(inputs.pair().classes).sum())
        kept = int(design.outcome.kept.sum())
        left_out = {"other_classes": rows - wanted, "zero_weight": wanted - kept}
        classes = [name for name in class_names(design.outcome.distinct) if name is not None]
        scope = self._scope(inputs, classes, left_out, flags)
        if "successes" in counts:
            # These two are the outcome. Weights still count, since they could hide a predictor.
            scope = replace(scope, total_columns=scope.total_columns - 2)
        return Confirmed([(claim, scope)], flags, design)

    def _verify_entry(self, proof: PairProof, inputs: Inputs, number: int) -> tuple[Any, Scope]:
        layers = layers_of(proof.claim)
        if layers and inputs.source.network is None:
            raise InputError("the certificates are about a network; give --network")
        try:
            if layers > len(inputs.network):
                raise InvalidCertificateError("layers", f"the network lacks layer {layers}")
            return self._verify(proof, inputs.first_layers(layers))
        except InvalidCertificateError as error:
            reason = f"in certificate {number}, {error.args[1]}"
            raise InvalidCertificateError(error.condition, reason, error.row) from None

    def _verify(self, proof: Proof[Any, Any], inputs: Inputs) -> tuple[Any, Scope]:
        source, problem, names = inputs.source, inputs.problem, class_names(proof.claim.classes)
        if source.classes and set(class_names(inputs.pair().classes)) != set(names):
            raise InvalidCertificateError("classes", "the certificate is about other classes")
        try:
            with console.solving() as deadline:
                claim = self.question.verify(proof, problem, inputs.network, deadline)
        except InvalidCertificateError as error:
            if error.condition == "digest":
                self._explain_digest(inputs)
            raise
        # A name that no row has is the certificate's own text, and is kept out of the sentence.
        present = {None, *problem.names}
        classes = [name for name in names if name in present]
        others = 0 if None in names else int((~problem.has_label(claim.classes)).sum())
        return claim, self._scope(inputs, classes, {"other_classes": others}, source.flags)

    def _explain_digest(self, inputs: Inputs) -> None:
        source = inputs.source
        if self.notes.get("layers") and source.network is None:
            raise InputError("the certificate is about a network; give --network") from None
        if "reading" not in self.notes and "numbers" not in source.flags and inputs.tables[0].lines:
            console.notice("If the certificate was made from floats, try --numbers binary.")

    def _scope(
        self,
        inputs: Inputs,
        classes: Sequence[str | None],
        unclaimed: Mapping[str, int],
        flags: Flags,
    ) -> Scope:
        """Count what a claim stands on, given the rows that were read but are not in it."""
        details = [details_of(table) for table in inputs.tables]
        n_read, missing = len(inputs.problem.codes), sum(len(t.left_out) for t in inputs.tables)
        given = {**self.given.flags, **self.counts}
        said = {name: value for name, value in flags.items() if name not in _UNSAID}
        noted = {name: value for name, value in said.items() if given.get(name) != value}
        return Scope(
            classes=classes,
            outcome=inputs.tables[0].label_name,
            rows=n_read - sum(unclaimed.values()),
            total_rows=n_read + missing,
            left_out={why: n for why, n in {"missing": missing, **unclaimed}.items() if n},
            set_aside=inputs.set_aside(),
            columns=min(each.columns for each in details),
            total_columns=max(each.total_columns for each in details),
            layers=None if inputs.source.network is None else len(inputs.network),
            total_layers=inputs.total_layers,
            partial_layer=inputs.partial_layer,
            given_flags=as_typed({name: said[name] for name in said if name not in noted}),
            noted_flags=as_typed(noted),
        )
