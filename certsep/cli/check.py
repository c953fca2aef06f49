"""``certsep check``."""

from __future__ import annotations

import contextlib
import shlex

import click

from certsep.cell_certificate import CellCertificate, CellClaim
from certsep.certificate import Certificate, Claim
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs, Source, with_source
from certsep.errors import InputError, InvalidCertificateError
from certsep.problem import label_name
from certsep.prove.cells import verify_cells
from certsep.prove.verify import verify
from certsep.report import records, text
from certsep.watch import Watch


@click.command(short_help="Confirm a certificate against its data.")
@click.argument("cert")
@with_source
@console.json_option
def check(cert: str, source: Source, as_json: bool) -> int:
    """Confirm that the certificate CERT proves its claim about DATA.

    The data is read as it was when the certificate was made, unless a flag says otherwise. Give
    --network again if one was used.
    """
    try:
        certificate = Certificate.load(cert)
        inputs, claim = _confirm(source, certificate)
    except InvalidCertificateError as error:
        fault = {"condition": error.condition, "row": error.row, "message": str(error)}
        console.answer(f"Rejected. {error}", {"valid": False, "results": [], **fault}, as_json)
        return Exit.REJECTED
    # The notes chose these flags, and they say which problem was confirmed, so they are shown.
    flags = inputs.source.flags()
    lines = [f"Confirmed: {claim}."]
    if isinstance(claim, CellClaim):
        rows = int(inputs.problem.has_label(claim.classes).sum())
        lines.append(f"Each of the {text.count(rows, 'row')} with one of its labels is among them.")
        if others := len(inputs.problem.codes) - rows:
            lines.append(f"Nothing is claimed of {text.count(others, 'row')} with other labels.")
    if flags:
        lines.append(f"This is for the data as read with: {text.printable(shlex.join(flags))}")
    record = {"valid": True, "reading": flags, "results": [records.claim_record(claim)]}
    console.answer("\n".join(lines), record, as_json)
    return Exit.PROVED


def _confirm(
    source: Source, certificate: Certificate | CellCertificate
) -> tuple[Inputs, Claim | CellClaim]:
    """Read with the recorded flags and, if that fails, with the recorded guesses as well.

    In this order a file that was saved again in another way is still confirmed, and so is a
    certificate from a release that guessed differently.
    """
    recorded = certificate.notes.get("reading")
    repeated = source.repeating(recorded)
    try:
        inputs = _load(source, repeated)
        return inputs, _verify(certificate, inputs)
    except (InputError, InvalidCertificateError):
        if (pinned := repeated.repeating_guesses(recorded)) is not None:
            with contextlib.suppress(InputError, InvalidCertificateError):
                inputs = pinned.load()
                return inputs, _verify(certificate, inputs)
        raise


def _load(source: Source, repeated: Source) -> Inputs:
    try:
        return repeated.load()
    except InputError as error:
        if repeated.flags() == source.flags():
            raise
        raise InputError(
            f"{error} (the certificate asks for {shlex.join(repeated.flags())})"
        ) from None


def _verify(certificate: Certificate | CellCertificate, inputs: Inputs) -> Claim | CellClaim:
    source, notes = inputs.source, certificate.notes
    asked = inputs.pair().classes if source.classes else certificate.classes
    if set(map(label_name, asked)) != set(map(label_name, certificate.classes)):
        raise InvalidCertificateError("classes", "the certificate is about other classes")
    inputs.announce()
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
