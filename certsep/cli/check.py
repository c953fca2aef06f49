"""``certsep check``."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from certsep.cell_certificate import CellCertificate, CellClaim
from certsep.certificate import Certificate, Claim
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs, Source, with_source
from certsep.cli.regression_inputs import Terms
from certsep.errors import InputError, InvalidCertificateError
from certsep.io.certificate_file import read_certificate
from certsep.problem import class_names
from certsep.prove.cells import verify_cells
from certsep.prove.verify import verify
from certsep.regression.verify import verify_separation
from certsep.report import records, text
from certsep.separation import Separation, SeparationClaim
from certsep.watch import Watch


class _Confirmed(NamedTuple):
    claims: Sequence[Claim | CellClaim | SeparationClaim]
    flags: list[str]
    remarks: Sequence[str] = ()


@click.command(short_help="Confirm a certificate against its data.")
@click.argument("cert")
@with_source
@console.json_option
def check(cert: str, source: Source, as_json: bool) -> int:
    """Confirm that the certificate CERT, or every one in it, proves its claim about DATA.

    The data is read as it was when the certificate was made, unless a flag says otherwise. Give
    --network again if one was used.
    """
    try:
        found = read_certificate(cert)
        notes = (found[0] if isinstance(found, tuple) else found).notes
        claims, flags, remarks = _as_recorded(
            source, notes.get("reading"), functools.partial(_confirm, found)
        )
    except InvalidCertificateError as error:
        fault = {"condition": error.condition, "row": error.row, "message": str(error)}
        console.answer(f"Rejected. {error}", {"valid": False, "results": [], **fault}, as_json)
        return Exit.REJECTED
    lines = [*(f"Confirmed: {claim}." for claim in claims), *remarks]
    if flags:  # the notes chose these, and they say which problem was confirmed
        lines.append(f"This is for the data as read with: {text.printable(shlex.join(flags))}")
    record = {"valid": True, "reading": flags, "results": list(map(records.claim_record, claims))}
    console.answer("\n".join(lines), record, as_json)
    return Exit.PROVED


def _as_recorded(
    source: Source, recorded: Any, confirm: Callable[[Source], _Confirmed]
) -> _Confirmed:
    """Read with the recorded flags and, if that fails, with the recorded guesses as well.

    In this order a file that was saved again in another way is still confirmed, and so is a
    certificate from a release that guessed differently.
    """
    repeated = source.repeating(recorded)
    try:
        return confirm(repeated)
    except (InputError, InvalidCertificateError) as error:
        if (pinned := repeated.repeating_guesses(recorded)) is not None:
            with contextlib.suppress(InputError, InvalidCertificateError):
                return confirm(pinned)
        if isinstance(error, InputError) and repeated.flags() != source.flags():
            asked = shlex.join(repeated.flags())
            raise InputError(f"{error} (the certificate asks for {asked})") from None
        raise


def _confirm(found: Any, source: Source) -> _Confirmed:
    if isinstance(found, Separation):
        return _confirm_separation(found, source)
    inputs = source.load(allows_all=True)
    inputs.announce()
    if isinstance(found, tuple):
        claims = [_confirm_entry(each, inputs, at) for at, each in enumerate(found, start=1)]
        return _Confirmed(claims, source.flags())
    claim, remarks = _verify(found, inputs), []
    if isinstance(claim, CellClaim):
        rows = int(inputs.problem.has_label(claim.classes).sum())
        remarks.append(
            f"Each of the {text.count(rows, 'row')} with one of its labels is among them."
        )
        if others := len(inputs.problem.codes) - rows:
            remarks.append(f"Nothing is claimed of {text.count(others, 'row')} with other labels.")
    return _Confirmed([claim], source.flags(), remarks)


def _confirm_separation(result: Separation, source: Source) -> _Confirmed:
    notes = result.notes
    two = notes.get("two_classes")
    if source.classes is None and isinstance(two, list) and list(map(type, two)) == [str, str]:
        source = dataclasses.replace(source, classes=two)
    terms = Terms.from_notes(notes.get("terms"), not result._claim.fit_intercept)
    inputs, design = terms.load(source)
    inputs.announce()
    with console.killable():
        claim = verify_separation(result, design)
    classes = ["--classes", *source.classes] if source.classes else []
    return _Confirmed([claim], [*source.flags(), *terms.flags(), *classes])


def _confirm_entry(certificate: Certificate, inputs: Inputs, number: int) -> Claim | CellClaim:
    layers = certificate._claim._layers
    if layers and inputs.source.network is None:
        raise InputError("the certificates are about a network; give --network")
    try:
        if layers > len(inputs.network):
            raise InvalidCertificateError("layers", f"the network lacks layer {layers}")
        return _verify(certificate, dataclasses.replace(inputs, network=inputs.network[:layers]))
    except InvalidCertificateError as error:
        reason = f"in certificate {number}, {error.args[1]}"
        raise InvalidCertificateError(error.condition, reason, error.row) from None


def _verify(certificate: Certificate | CellCertificate, inputs: Inputs) -> Claim | CellClaim:
    source, notes = inputs.source, certificate.notes
    asked = inputs.pair().classes if source.classes else certificate.classes
    if set(class_names(asked)) != set(class_names(certificate.classes)):
        raise InvalidCertificateError("classes", "the certificate is about other classes")
    try:
        with console.progress() as show, console.killable():
            given = inputs.problem, inputs.network, Watch(show=show)
            if isinstance(certificate, CellCertificate):
                return verify_cells(certificate, *given)
            return verify(certificate, *given)
    except InvalidCertificateError as error:
        if error.condition == "digest":
            if notes.get("layers") and source.network is None:
                raise InputError("the certificate is about a network; give --network") from None
            if "reading" not in notes and source.numbers is None and inputs.tables[0].lines:
                console.notice("If the certificate was made from floats, try --numbers binary.")
        raise
