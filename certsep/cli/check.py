"""``certsep check``."""

from __future__ import annotations

import click

from certsep.certificate import Certificate, Claim
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs, Source, with_source
from certsep.errors import InputError, InvalidCertificateError
from certsep.problem import label_name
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
        inputs = source.repeating(certificate.notes.get("reading")).load()
        claim = _verify(certificate, inputs)
    except InvalidCertificateError as error:
        fault = {"condition": error.condition, "row": error.row, "message": str(error)}
        console.answer(f"Rejected. {error}", {"valid": False, "results": [], **fault}, as_json)
        return Exit.REJECTED
    record = {"valid": True, "results": [records.claim_record(claim)]}
    console.answer(
        f"Confirmed: {text.describe_claim(claim, len(inputs.network))}.", record, as_json
    )
    return Exit.PROVED


def _verify(certificate: Certificate, inputs: Inputs) -> Claim:
    source, notes = inputs.source, certificate.notes
    asked = inputs.pair().classes if source.classes else certificate.classes
    if set(map(label_name, asked)) != set(map(label_name, certificate.classes)):
        raise InvalidCertificateError("classes", "the certificate is about other classes")
    inputs.announce()
    try:
        with console.progress() as show, console.killable():
            return verify(certificate, inputs.problem, inputs.network, Watch(show=show))
    except InvalidCertificateError as error:
        if error.condition == "digest":
            if notes.get("layers") and source.network is None:
                raise InputError("the certificate is about a network; give --network") from None
            if "reading" not in notes and source.numbers is None and inputs.tables[0].lines:
                console.notice("If the certificate was made from floats, try --numbers binary.")
        raise
