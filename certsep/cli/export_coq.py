"""``certsep export --coq``: write a certificate's claim, with its data, as a theorem for Coq."""

import os
import shlex
from typing import Any

import click

from certsep.claims.registry import read_certificate
from certsep.claims.separability.claim import layers_of
from certsep.cli import console
from certsep.cli.check import Request, rejected
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.source import Source
from certsep.coq.cost import Cost, require_few
from certsep.coq.export import coq_file, require_covered, require_module_name, state
from certsep.coq.theorems import Theorem
from certsep.errors import InputError, InvalidCertificateError
from certsep.network.model import Network
from certsep.runtime.files import write_bytes
from certsep.runtime.text import count


def export_theorem(
    source: Source,
    path: str,
    as_json: bool,
    *,
    certificate: str | None,
    ignore_notes: bool,
    **counts: Any,
) -> int:
    """Confirm a certificate as `check` does, and then write it for Coq."""
    if certificate is None:
        raise click.UsageError("--coq needs --certificate CERT")
    require_module_name(path)
    source.require_outputs([path])
    if os.path.realpath(path) == os.path.realpath(certificate):
        raise InputError(f"cannot write {path}: it is one of the inputs")
    try:
        found = read_certificate(certificate)
        results = found if isinstance(found, tuple) else (found,)
        require_few(len(results))
        for result in results:
            require_covered(result)
        request = Request.of(found, source, counts, ignore_notes=ignore_notes)
        claims, _, data, _ = request.run()
    except InvalidCertificateError as error:
        return rejected(error, as_json)
    cost, theorems = Cost(), []
    for number, (result, (claim, scope)) in enumerate(zip(results, claims, strict=True), start=1):
        sentence = request.question.confirmation(claim, scope).partition("\n")[0]  # no statuses
        theorems.append(Theorem(cost, f"_{number}" if results[1:] else "", sentence))
        with console.killable():
            if isinstance(data, Inputs):
                state(theorems[-1], result, data.problem, data.network[: layers_of(claim)])
            else:
                state(theorems[-1], result, data, Network(()))
    write_bytes(path, coq_file(theorems, source.names).encode())
    lines = [f"Confirmed: {theorem.sentence}" for theorem in theorems]
    lines.append(
        f"Wrote {count(len(theorems), 'theorem')} to {path}. Have Coq check the file with:"
    )
    record = {"valid": True, "coq": path, "theorems": [theorem.statement for theorem in theorems]}
    console.answer("\n".join([*lines, shlex.join(["coqc", path])]), record, as_json)
    return Exit.PROVED
