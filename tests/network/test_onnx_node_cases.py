"""ONNX's own test cases for each operator that is read, with every other input as a constant."""

import importlib
import re
import warnings

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.backend.test.case import node as cases

from certsep import InputError, Network
from certsep.network.formats.onnx.call import RULES

# The modules that define the cases, where they are not named after the operator.
MODULES = {
    "BatchNormalization": "batch_normalization",
    "InstanceNormalization": "instance_normalization",
}
# Those are tested on constants in test_graphs.py, since they take no tensor of floats.
UNTESTED = {
    "Shape",
    "Size",
    "Range",
    "Equal",
    "Where",
    "ConstantOfShape",
    "SequenceAt",
    "SplitToSequence",
}
OPERATORS = sorted(name for name in RULES.keys() - UNTESTED if "." not in name)
# Each refusal that the manual states. Any other is a failure.
REFUSALS = (
    "training mode|evidently positive|one exponent|would round|empty tensor|needs a fixed shape"
    "|type is not supported|runtimes differ|attribute round_mode"
)


def cases_of(operator):
    with warnings.catch_warnings(action="ignore"):
        importlib.import_module(f"{cases.__name__}.{MODULES.get(operator, operator.lower())}")
    for case in cases._NodeTestCases:
        [(inputs, outputs)] = case.data_sets
        if [node.op_type for node in case.model.graph.node] == [operator]:
            inputs = [numpy_helper.to_array(x) if hasattr(x, "dims") else x for x in inputs]
            outputs = [numpy_helper.to_array(x) if hasattr(x, "dims") else x for x in outputs]
            if getattr(inputs[0], "dtype", None) in (np.float32, np.float64) and inputs[0].size:
                yield case.name, case.model, inputs, outputs


def wrapped(model, inputs, output, n_varying):
    """The model on one flat row that holds its first inputs. Negating keeps a final softmax."""
    graph, names, nodes, start = model.graph, [each.name for each in model.graph.input], [], 0
    stored = dict(zip(names[n_varying:], inputs[n_varying:], strict=True))
    for name, array in zip(names, inputs[:n_varying], strict=False):
        stored[f"{name} at"] = np.arange(start, start := start + array.size).reshape(array.shape)
        nodes.append(helper.make_node("Gather", ["row", f"{name} at"], [name]))
    nodes += [*graph.node, helper.make_node("Neg", [graph.output[output].name], ["negated"])]
    kind = graph.input[0].type.tensor_type.elem_type
    ends = [[helper.make_tensor_value_info(name, kind, [start])] for name in ("row", "negated")]
    tensors = [numpy_helper.from_array(np.asarray(x), name) for name, x in stored.items()]
    return helper.make_model(
        helper.make_graph(nodes, "case", *ends, tensors), opset_imports=model.opset_import
    )


@pytest.mark.slow
@pytest.mark.parametrize("operator", OPERATORS)
def test_the_cases_of(operator, tmp_path):
    n_passed, refusals = 0, []
    for name, model, inputs, outputs in cases_of(operator):
        alike = [getattr(x, "dtype", None) == inputs[0].dtype and x.size > 0 for x in inputs]
        most = min(RULES[operator].n_tensors, [*alike, False].index(False))
        for output in range(len(outputs) if operator == "Split" else 1):
            for n_varying in sorted({1, most}):
                onnx.save(wrapped(model, inputs, output, n_varying), path := tmp_path / "a.onnx")
                try:
                    network = Network.load(path)
                except InputError as error:
                    refusals.append(f"{name}: {error}")
                    continue
                row = np.concatenate([x.ravel() for x in inputs[:n_varying]])
                expected = outputs[output].ravel()  # only Cast's cases have NaNs and infinities
                found = -network([np.nan_to_num(row)])[0]
                kept = np.isfinite(expected)
                np.testing.assert_allclose(found[kept], expected[kept], 1e-3, 1e-5, err_msg=name)
                n_passed += 1
    assert [each for each in refusals if not re.search(REFUSALS, each)] == []
    assert n_passed or operator in (
        "Sqrt",
        "Reciprocal",
    )  # which take only what is evidently positive
