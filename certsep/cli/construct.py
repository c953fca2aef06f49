"""``certsep construct``: build a ReLU layer or a sigmoid classifier that separates the classes."""

import dataclasses
import json
from typing import Any

import click

from certsep.claims.cells.result import QUESTION, CellCertificate
from certsep.claims.envelope import Json, label_record, proof_of
from certsep.claims.margin import describe_margin, margin_record
from certsep.claims.separability.bundle import write_bundle
from certsep.claims.separability.result import Certificate
from certsep.claims.witnesses import encode_table
from certsep.cli import console, construct_saving
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.options import (
    json_option,
    one_of,
    option,
    refuse_options,
    scale_options,
    version_option,
)
from certsep.cli.source import Source, with_source
from certsep.errors import InputError
from certsep.exact.arguments import shown
from certsep.exact.numbers import to_hex
from certsep.network.formats.registry import require_savable
from certsep.network.model import Network, exact_outputs
from certsep.report.quantities import quantity_record
from certsep.runtime.text import count, listing, printable
from certsep.theory.quantity import Quantity
from certsep.theory.relu.ceiling import ceiling
from certsep.theory.relu.cover import Cover, cover_of
from certsep.theory.relu.fitted import certify_layer
from certsep.theory.relu.separator import (
    COVER_METHODS,
    METHODS,
    ReluSeparator,
    require_own_options,
    separate,
    separate_balls,
)
from certsep.theory.sample import Sample, Scales
from certsep.theory.sigmoid.classifier import SigmoidClassifier, StructureSearch, classify

_UNFIT = ", so the certificate does not fit the file"
_output_option = option("-o --output NET", "Save the network as .npz, or as .onnx.")


@click.group()
def construct() -> None:
    """Build a network that separates the classes, and prove that it does."""


@construct.command(short_help="One ReLU layer, after Ghosal, Mahankali and Sun.")
@with_source
@one_of(
    "--method",
    METHODS,
    "One neuron a point, by LP or by formula; few shared neurons, for any size; the greatest "
    "margin or the fewest neurons that a search finds; or a zigzag along one direction.",
    "lp",
)
@option("--width N", "The number of neurons, for max-margin.", type=int)
@option("--ceiling", "Also prove a margin that no layer of the same width exceeds.")
@scale_options
@option("--cover", "Separate whole balls around the points.")
@option("--with-readout", "Save the readout too, as a last linear layer.")
@_output_option
@option("--certificate CERT", "Save the proof of the best margin after the layer.")
@version_option()
@json_option
def relu(
    source: Source, output: str | None, certificate: str | None, as_json: bool, **how: Any
) -> int:
    """Build one ReLU layer after which the classes in DATA are linearly separable.

    Any number of classes share the layer. With --network, it is built on that network's outputs
    and saved after it.
    """
    method, options = how["method"], (how["gamma"], how["radius"], how["width"])
    if how["cover"] and method not in COVER_METHODS:
        raise InputError("--cover needs one neuron a ball, so --method lp or closed-form")
    require_own_options(method, *options)
    source.require_outputs([output, certificate])
    if certificate is None:
        refuse_options(["format_version"], "needs --certificate")
    inputs = Inputs.read(source)
    if output is not None:
        require_savable(inputs.network.layers, output)
    problem, _, name_rows = inputs.chosen()
    inputs.announce()
    cover, proofs = None, []
    with console.solving() as deadline:
        points = exact_outputs(inputs.network, problem.points, deadline)
        sample = Sample.of(dataclasses.replace(problem, points=points), name_rows, deadline)
        if how["cover"]:
            scales = Scales.of(sample.geometry, how["gamma"], how["radius"])
            cover = cover_of(sample, scales, method)
            built = separate_balls(cover, method, deadline)
        else:
            built = separate(sample, method, *options)
        highest = ceiling(sample, built.width) if how["ceiling"] else None
        whole = Network(inputs.network.layers + built.network.layers)
        if certificate is not None:  # about the file's own rows, and the earlier layers too
            codes = None if source.classes is None else inputs.codes()
            proofs = certify_layer(inputs.problem, whole, deadline, codes, source.notes())
    record = _relu_record(built, cover, highest, proofs)
    record |= {"output": output, "certificate": certificate}
    if output is not None:
        retest = construct_saving.still_separates
        if how["with_readout"]:
            whole = Network(inputs.network.layers + built.classifier.layers)
            retest = construct_saving.still_reads_out
        unproved = "the margin and of the balls" if cover else "the margin"
        if certificate:
            unproved += _UNFIT
        record |= construct_saving.save(whole, output, problem, retest, unproved)
    if certificate is not None:
        if proofs[1:] or how["with_readout"]:  # a bundle says which layer each proof follows
            write_bundle(proofs, certificate, how["format_version"])
        else:
            proofs[0].save(certificate, version=how["format_version"])
        console.notice(f"Saved {count(len(proofs), 'certificate')} to {certificate}")
    console.answer(_describe_relu(built, cover, highest, proofs), record, as_json)
    return Exit.PROVED


def _by_class(built: ReluSeparator, values: Any) -> dict[Any, Any]:
    return values if len(built.classes) > 2 else {built.classes[1]: values}


def _describe_relu(
    built: ReluSeparator, cover: Cover | None, highest: Quantity | None, proofs: list[Certificate]
) -> str:
    many = len(built.classes) > 2
    what = " from ".join(map(printable, built.classes))
    if many:
        what = f"each of {len(built.classes)} classes from the rest"
    at_least = "at least " if cover else ""
    where = f"every point of {count(len(cover), 'ball')}" if cover else "every row"
    lines = [f"A layer of {count(built.width, 'ReLU neuron')} separates {what}, proved on {where}."]
    if built.is_least:
        lines.append("No layer with fewer neurons does (proved).")
    elif built.is_least is not None:
        lines.append("That is the narrowest found, and not proved least; one neuron is too few.")
    for at, (label, margin) in enumerate(_by_class(built, built.margin).items()):
        whose = f" for {printable(label)}" if many else ""
        lines.append(f"Margin of its readout{whose}: {at_least}{margin.digits(6)}")
        if proofs and (best := proofs[at].margin):
            lines.append(f"Maximum margin after it{whose}: {describe_margin(best)}")
    if built.bound is not None and built.gamma is not None:
        lines.append(
            f"Promised: {built.bound.digits(6)}, with gamma {shown(built.gamma, 'down')} "
            f"and radius {shown(built.radius, 'up')}"
        )
    if built.n_repaired is not None:
        lines.append(f"LP answers that needed repair: {built.n_repaired:,}")
    if highest is not None:
        scope = " for all classes at once" if many else ""
        lines.append(
            f"No layer of this width, with weights of norm at most 1, has a margin above "
            f"{highest.digits(6)}{scope} (proved)."
        )
    return "\n".join(lines)


def _relu_record(
    built: ReluSeparator, cover: Cover | None, highest: Quantity | None, proofs: list[Certificate]
) -> Json:
    intercepts = _by_class(built, built.intercept)
    return {
        "classes": list(map(label_record, built.classes)),
        "method": built.method,
        "width": built.width,
        "is_least": built.is_least,
        "repaired": built.n_repaired,
        "balls": len(cover) if cover else None,
        "gamma": None if built.gamma is None else to_hex(built.gamma),
        "radius": to_hex(built.radius),
        "bound": quantity_record(built.bound),
        "ceiling": quantity_record(highest),
        "readouts": [
            {
                "class": label_record(label),
                "margin": quantity_record(margin),
                "intercept": to_hex(intercepts[label]),
                "maximum_margin": margin_record(proofs[at].margin if proofs else None),
            }
            for at, (label, margin) in enumerate(_by_class(built, built.margin).items())
        ],
    }


@construct.command(short_help="A proved sigmoid classifier, after Min and Chung.")
@with_source
@option("--direction A,B,...", "Project on this instead of searching.")
@option("--epsilon NUMBER", "The greatest error allowed in any output.", "0.5")
@one_of(
    "--rule",
    ["paper", "range", "one-hot", "widths"],
    "How steep to make the sigmoids; widths is the gentlest.",
    "paper",
)
@option("--max-intervals K", "Try several projections if one needs more intervals.", 32)
@option("--max-projections N", "How many may be used.", 4)
@option("--seed N", "The seed of the search.", 0)
@_output_option
@option("--certificate CERT", "Save the proof of its error.")
@version_option()
@json_option
def sigmoid(
    source: Source, output: str | None, certificate: str | None, as_json: bool, **how: Any
) -> int:
    """Find projections that sort the classes in DATA into intervals, and build their classifier.

    It has one output a class, in sorted order. Its error is proved at every point of every
    interval, not only at the rows.
    """
    if source.network is not None:
        raise InputError(
            "the proof is about a network on the data itself, so there is no --network"
        )
    source.require_outputs([output, certificate])
    if certificate is None:
        refuse_options(["format_version"], "needs --certificate")
    if output is not None:
        require_savable((), output)
    direction = None if how["direction"] is None else how["direction"].split(",")
    search = StructureSearch(direction, how["max_intervals"], how["max_projections"], how["seed"])
    inputs = Inputs.read(source)
    problem, _, name_rows = inputs.chosen()
    inputs.announce()
    with console.solving() as deadline:
        sample = Sample.of(problem, name_rows, deadline, may_be_one_class=True)
        built = classify(problem, sample, search, None, how["epsilon"], how["rule"])
    if (proof := built.certificate) is None:
        raise RuntimeError("a classifier came without its certificate")
    record = _sigmoid_record(built, proof) | {"output": output, "certificate": certificate}
    if output is not None:
        unproved = "the error bound"
        if certificate:
            unproved += _UNFIT
        retest = construct_saving.still_classifies
        record |= construct_saving.save(built.network, output, problem, retest, unproved)
    if certificate is not None:
        notes = json.dumps(proof.notes | source.notes())
        noted = CellCertificate(dataclasses.replace(proof_of(proof), notes_json=notes))
        noted.save(certificate, version=how["format_version"])
        console.notice(f"Saved the certificate to {certificate}")
    if built.memorises:
        console.notice(
            f"warning: so many intervals for {count(len(sample), 'point')} merely memorise them; "
            "shuffled labels would need at most twice as many"
        )
    console.answer(_describe_sigmoid(built, proof), record, as_json)
    return Exit.PROVED


def _describe_sigmoid(built: SigmoidClassifier, proof: CellCertificate) -> str:
    structure = built.structure
    how_few = {
        True: "; no single projection has fewer (proved)",
        False: "; that is the best found, and not proved least",
        None: "",
    }[built.is_least]
    shape = " x ".join(f"{k:,}" for k in structure.shape)
    shape += " intervals" if built.n_intervals > 1 else " interval"
    lines = [
        f"{shape} along {count(len(structure.shape), 'projection')}, "
        f"with delta {shown(structure.delta, 'down')}{how_few}.",
        *(f"Projection: {listing([shown(a) for a in each])}" for each in structure.projections),
    ]
    if len(structure.shape) == 1:
        lines.append(f"Labels in order: {listing(list(map(printable, structure.labels.values())))}")
    scales = listing([shown(scale, "up") for scale in built.scales])
    lines += [
        f"The network has {len(built.network)} layers and {built.n_parameters:,} parameters, "
        f"at the {'scales' if built.scales[1:] else 'scale'} {scales}.",
        f"Proved: {proof.claim}.",
    ]
    if proof.claim.is_decisive:
        lines.append(
            "So its greatest output names the class at each of those points, and of every row."
        )
    return "\n".join(lines)


def _sigmoid_record(built: SigmoidClassifier, proof: CellCertificate) -> Json:
    return QUESTION.record(proof.claim) | {
        "projections": encode_table(built.structure.projections),
        "boundaries": encode_table(built.structure.boundaries),
        "scales": list(map(to_hex, built.scales)),
        "parameters": built.n_parameters,
        "is_least": built.is_least,
        "memorises": built.memorises,
    }
