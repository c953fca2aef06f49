"""``certsep certify --scheme joint``: prove whether one argmax layer gets every class right."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from certsep.claims.envelope import Json, Result, caution_lines, label_record, proof_of
from certsep.claims.joint.prove import prove
from certsep.claims.joint.rows import Sample
from certsep.claims.joint.tasks import JointBatch, joint_tasks
from certsep.claims.joint.words import certificate_record, describe_certificate
from certsep.claims.margin import Partial, describe_margin, margin_record
from certsep.claims.separability.tasks import Answer
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.control import Controls
from certsep.cli.inputs import Inputs
from certsep.cli.options import executor_for, refuse_options
from certsep.cli.reading_flags import ALL
from certsep.cli.reports import save_report, setting_of
from certsep.cli.source import Source
from certsep.errors import InputError, UndecidedError
from certsep.network.layer import is_affine
from certsep.report.argmax import joint_page
from certsep.runtime.deadline import Deadline
from certsep.search.options import Options


class Outputs(NamedTuple):
    """Where an answer goes."""

    certificate: str | None
    report: str | None
    as_json: bool


def certify_joint(
    source: Source, options: Options, outputs: Outputs, how: Mapping[str, Any]
) -> int:
    """Answer the one question about all classes."""
    unused = ["jobs", "scheduler"] if how["control"] is None else []  # only shuffles are shared out
    refuse_options([*unused, "classes"], "does not go with --scheme joint")
    if options.norm != 2:
        raise InputError("the joint margin is in norm 2 only")
    inputs = Inputs.read(source)
    sample, network = Sample.whole(inputs.problem), inputs.network
    [task], expect = joint_tasks([len(network)]), how["expect"]
    controls = Controls.of(JointBatch(inputs.problem, network, options, [task], {}), how)
    with executor_for(how["jobs"], how["scheduler"]) as executor:
        inputs.announce()
        job = functools.partial(prove, sample, network, options, notes=source.notes())
        proved, limit = answer_within(options, outputs, job)
        controls.run([Answer(task, proved, limit)], executor)
    lines, found = [f"Undecided: {limit}."] if limit else [], proved.certificate
    record: Json = {"scheme": "joint", "classes": list(map(label_record, sample.classes))}
    record |= {"layers": len(network), "margin": margin_record(proved.margin)}
    if found is not None:
        proof = proof_of(found)
        lines += describe_certificate(proof, inputs.name_rows).split("\n")
        record = certificate_record(proof) | {"lines": inputs.lines(proof.witness.weights.rows)}
        is_loose = found.margin and not found.margin.is_exact and proof.witness.precision is None
        if is_loose and options.margin == "auto" and not limit:
            lines.append("The exact margin could take minutes; --margin exact asks for it.")
    elif proved.margin:
        lines.append(f"Any joint margin is {describe_margin(proved.margin)}")
    lines += classifier_hint(inputs)
    if outputs.report is not None:
        setting = controls.added_to(setting_of(inputs, outputs.certificate))
        save_report(joint_page(lines, found, sample, network, setting), outputs.report)
    lines += [*caution_lines(found), *controls.lines()]
    record |= {"cautions": [] if found is None else list(found.cautions), **controls.record(task)}
    inputs.answer("\n".join(lines), {"results": [record | {"undecided": limit}]}, outputs.as_json)
    if expect and found is not None and found.separable != (expect == "separable"):
        console.notice(f"expected {expect}, but the opposite is proved")
        return Exit.REJECTED
    return Exit.UNDECIDED if limit or controls.is_undecided else Exit.PROVED


def read_one_depth(source: Source, flag: str) -> Inputs:
    """Read the files for a question that is asked after one number of layers."""
    if source.flags.get("layer") == ALL:
        raise InputError(f"--layer all does not go with {flag}; give a number")
    return Inputs.read(source)


def answer_within(
    options: Options, outputs: Outputs, job: Callable[[Deadline], Any]
) -> tuple[Partial, str | None]:
    """Run a proof and save it. Return what was proved, and the limit that it met if any."""
    try:
        with console.solving(options.time_limit) as deadline:
            found = job(deadline)
        proved, limit = Partial(found.margin, found), None
    except UndecidedError as error:
        proved, limit = error.partial, str(error)
    if outputs.certificate is not None and isinstance(proved.certificate, Result):
        proved.certificate.save(outputs.certificate)
        console.notice(f"Saved the certificate to {outputs.certificate}")
    return proved, limit


def classifier_hint(inputs: Inputs) -> list[str]:
    """Say in a line that the network is not being verified, if it seems to end in class scores."""
    layers = inputs.network.layers
    if not layers or len(layers) != inputs.total_layers or inputs.partial_layer:
        return []
    ends_in_scores = is_affine(layers[-1]) or layers[-1].n_outputs == 1
    if not ends_in_scores or max(layers[-1].n_outputs, 2) != len(inputs.problem.classes):
        return []
    return [
        "This is about the best classifier on the network's outputs. To verify the network's own "
        "predictions, give it as --classifier."
    ]
