"""Small ONNX models, and their outputs according to onnxruntime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

X = object()  # stands for the previous node's output


def weights(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def op(operator, *inputs, **attributes):
    """A node. Its inputs are X, arrays or names; if none is X or a name, X comes first."""
    is_placed = any(each is X or isinstance(each, str) for each in inputs)
    return operator, inputs if is_placed or operator == "Constant" else (X, *inputs), attributes


def model(shape, *steps, dtype=onnx.TensorProto.FLOAT, opset=19):
    """A chain whose tensors are named t0 (the input), t1, t2, ..."""
    nodes, tensors = [], []
    for k, (operator, inputs, attributes) in enumerate(steps):
        names = []
        for each in inputs:
            if each is not X and not isinstance(each, str):
                tensors.append(numpy_helper.from_array(np.asarray(each), f"c{len(tensors)}"))
            names.append(f"t{k}" if each is X else each if type(each) is str else tensors[-1].name)
        nodes.append(helper.make_node(operator, names, [f"t{k + 1}"], **attributes))
    ends = (
        [helper.make_tensor_value_info("t0", dtype, shape)],
        [helper.make_tensor_value_info(f"t{len(steps)}", dtype, None)],
    )
    graph = helper.make_graph(nodes, "test", *ends, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def saved(folder, shape, *steps, **how):
    onnx.save(model(shape, *steps, **how), path := folder / "model.onnx")
    return path


def by_runtime(path, points):
    """Run each row by itself, or in batches if their size is fixed."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    [given] = session.get_inputs()
    shape = [size if isinstance(size, int) else 1 for size in given.shape]
    batches = np.asarray(points, np.float64 if "double" in given.type else np.float32)
    outputs = [session.run(None, {given.name: x})[0] for x in batches.reshape(-1, *shape)]
    return np.reshape(outputs, (len(points), -1))
