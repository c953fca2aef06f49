"""``certsep certify --classifier FILE``: prove which rows a given classifier gets wrong."""

from dataclasses import replace

from certsep.claims.classifier import words
from certsep.claims.classifier.inputs import Classifier, classes_of, classifier_of, scores_of
from certsep.claims.classifier.prove import prove
from certsep.claims.envelope import Json, caution_lines, label_record, proof_of
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.joint import Outputs, answer_within, read_one_depth
from certsep.cli.options import refuse_options
from certsep.cli.reports import save_report, setting_of
from certsep.cli.source import Source
from certsep.errors import InputError
from certsep.network.formats.registry import read_network
from certsep.network.model import Network
from certsep.problem import class_names
from certsep.report.argmax import classifier_page
from certsep.runtime.arrays import arrays_in_npz
from certsep.runtime.files import reading
from certsep.runtime.text import count
from certsep.search.options import Options

_ARRAYS = ("coef", "intercept", "classes")


def certify_classifier(source: Source, path: str, options: Options, outputs: Outputs) -> int:
    """Judge the classifier in a file, on all classes or on the two of --classes."""
    unused = ["scheme", "no_intercept", "expect", "jobs", "scheduler", "control"]
    refuse_options(unused, "does not go with --classifier")
    replace(source, network=path).require_outputs([outputs.certificate, outputs.report])
    inputs, classifier, facts = _read(source, path)
    problem, notes = inputs.problem, inputs.source.notes()
    codes = inputs.codes() if source.classes else range(len(problem.classes))
    named = class_names(classifier.classes or ())
    if source.classes and named and set(named) != {problem.names[code] for code in codes}:
        raise InputError("--classes needs a classifier of two classes, and of those two")
    inputs.announce()
    for fact in facts:
        console.notice(fact)
    proved, limit = answer_within(
        options,
        outputs,
        lambda deadline: prove(classifier, problem, codes, options, deadline, notes),
    )
    lines, found = [f"Undecided: {limit}."] if limit else [], proved.certificate
    record: Json = {}
    if found is not None:
        proof = proof_of(found)
        lines += words.describe_certificate(proof, inputs.name_rows).split("\n")
        rivals = proof.witness.rivals[: len(found.wrong_rows)]
        record = words.record(proof.claim) | {"lines": inputs.lines(found.wrong_rows)}
        record["rivals"] = [label_record(found.classes[code]) for code in rivals]
        record["cautions"] = list(found.cautions)
    if outputs.report is not None:
        setting = setting_of(inputs, outputs.certificate, *(f"{fact}." for fact in facts))
        save_report(
            classifier_page(lines, found, problem, classifier.features, setting), outputs.report
        )
    lines += caution_lines(found)
    inputs.answer("\n".join(lines), {"results": [record | {"undecided": limit}]}, outputs.as_json)
    return Exit.UNDECIDED if limit else Exit.PROVED


def _read(source: Source, path: str) -> tuple[Inputs, Classifier, list[str]]:
    """Read the files, and say how the classifier's was read unless the inputs do."""
    classifier = _read_arrays(path)
    if classifier is None and source.network is None:  # it is then the network that `check` takes
        inputs = read_one_depth(replace(source, network=path), "--classifier")
        return inputs, classifier_of(inputs.network, Network(())), []
    if classifier is None:
        if len(layers := read_network(path).first(None)) != 1:
            raise InputError(
                f"after --network, the classifier must be one layer, but {path} has {len(layers)}; "
                "put them all in one file, and give that as --classifier"
            )
        classifier = classifier_of(Network(layers), Network(()))
    inputs, coef = read_one_depth(source, "--classifier"), classifier.scores.coef
    fact = f"Read {path}: {count(len(coef), 'score')} of {count(len(coef[0]), 'feature')}"
    return inputs, classifier._replace(features=inputs.network), [fact]


def _read_arrays(path: str) -> Classifier | None:
    """Read coef, intercept and any classes, with or without scikit-learn's underscore."""
    with reading(path) as file:
        if file.read(2) != b"PK":
            return None
        file.seek(0)
        stored = arrays_in_npz(file, path)
        arrays = {name.removesuffix("_"): each for name, each in stored.items()}
        if "coef" not in arrays:
            return None
        if "intercept" not in arrays or len(stored) != len(arrays.keys() & _ARRAYS):
            raise InputError(
                f"{path} is not a classifier: it needs the arrays coef, intercept and optionally "
                f"classes, but has {', '.join(list(stored)[:12])}"
            )
        coef, intercept, *labels = (arrays[name].read() for name in _ARRAYS if name in arrays)
    try:
        return Classifier(scores_of(coef, intercept), Network(()), *map(classes_of, labels))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
