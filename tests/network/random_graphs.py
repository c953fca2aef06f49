"""Random ONNX graphs with branches, over every kind of operator that is read."""

import numpy as np
from graphs import model, op
from onnx import numpy_helper


def ints(*values):
    return np.array(values, dtype=np.int64)


class RandomGraph:
    """Steps on tensors of the shape (N, channels, height, width), named as `model` names them."""

    def __init__(self, seed, kinds, n_steps):
        self.random, self.steps = np.random.default_rng(seed), []
        self.shape = tuple(self.random.integers(2, 4, 3).tolist())
        self.tensors = [("t0", self.shape)]
        for _ in range(n_steps):
            name, shape = self.tensors[-1]
            self.tensors.append(getattr(self, self.pick(kinds))(name, *shape))
        self.add("Neg", self.tensors[-1][0])  # lest a final softmax be left off

    def onnx(self):
        return model(["N", *self.shape], *self.steps, opset=20)

    def points(self, count):
        return self.floats(count, int(np.prod(self.shape)))

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def floats(self, *shape):
        return self.random.normal(size=shape).astype(np.float32)

    def add(self, operator, *inputs, **attributes):
        self.steps.append(op(operator, *inputs, **attributes))
        return f"t{len(self.steps)}"

    def other(self, shape):
        """An earlier tensor, or the same one, that has this shape."""
        return self.pick([name for name, own in self.tensors if own == shape])

    def conv(self, x, c, h, w):
        group, stride = self.pick([1, c]), self.pick([1, 1, 2])
        kernel, bias = self.floats(c, c // group, 3, 2) / 2, self.floats(c)
        how = {"group": group, "pads": [1, 0, 1, 1], "strides": [stride, 1]}
        return self.add("Conv", x, kernel, bias, **how), (c, (h - 1) // stride + 1, w)

    def matmul(self, x, c, h, w):
        return self.add("Add", self.add("MatMul", x, self.floats(w, w)), self.floats(w)), (c, h, w)

    def dense(self, x, c, h, w):
        flat = self.add(
            "Gemm", self.add("Flatten", x), self.floats(c * h * w, 8) / 3, self.floats(8)
        )
        return self.add("Reshape", flat, ints(-1, 2, 2, 2)), (2, 2, 2)

    def maxpool(self, x, *shape):
        return self.add("MaxPool", x, kernel_shape=[2, 2], pads=[1, 0, 0, 1]), shape

    def constant(self, x, c, h, w):
        numbers = self.floats(*self.pick([(), (w,), (c, 1, 1)]))
        pair = self.pick([(x, numbers), (numbers, x)])
        return self.add(self.pick(["Add", "Sub", "Mul"]), *pair), (c, h, w)

    def relu(self, x, *shape):
        return self.add(self.pick(["Relu", "LeakyRelu"]), x), shape

    def sigmoid(self, x, *shape):
        return self.add(self.pick(["Sigmoid", "Tanh"]), x), shape

    def transpose(self, x, c, h, w):
        return self.add("Transpose", x, perm=[0, 3, 1, 2]), (w, c, h)

    def divide(self, x, c, h, w):
        return self.add("Div", x, 1 + self.floats(c, 1, 1) ** 2), (c, h, w)

    def branch(self, x, *shape):
        name, other = self.pick(["Add", "Sub", "Max", "Min"]), self.other(shape)
        is_zero = (name, other) == ("Sub", x)  # a tie, which no enclosure decides
        return self.add("Add" if is_zero else name, x, other), shape

    def concat(self, x, c, h, w):
        joined = self.add("Concat", self.other((c, h, w)), x, axis=1)
        return self.add("Slice", joined, ints(-2), ints(-c - 2), ints(1), ints(-1)), (c, h, w)

    def average(self, x, *shape):
        how = {"pads": [1, 0, 1, 1], "count_include_pad": self.pick([0, 1])}
        return self.add("AveragePool", x, kernel_shape=[3, 2], **how), shape

    def reduce(self, x, *shape):
        if (name := self.pick(["ReduceMean", "ReduceSum", "ReduceMax", None])) is None:
            return self.add("Sub", x, self.add("GlobalAveragePool", x)), shape
        return self.add("Add", self.add(name, x, ints(self.pick([1, -1]))), x), shape

    def pad(self, x, c, h, w):
        mode, pads = self.pick(["constant", "edge"]), ints(0, 0, 1, 0, 0, 0, 0, 0)
        return self.add("Pad", x, pads, self.floats(), mode=mode), (c, h + 1, w)

    def clip(self, x, c, h, w):
        if self.pick([False, True]):
            return self.add("PRelu", x, self.floats(c, 1, 1)), (c, h, w)
        return self.add("Clip", x, np.float32(-0.7), np.float32(1.1)), (c, h, w)

    def view(self, x, c, h, w):
        index = self.add("Constant", value=numpy_helper.from_array(np.array(0)))
        batch = self.add("Unsqueeze", self.add("Gather", self.add("Shape", x), index), ints(0))
        shape = self.add("Concat", batch, ints(c, w, -1), axis=0)
        return self.add("Reshape", self.add("Dropout", x), shape), (c, w, h)

    def batch_norm(self, x, c, h, w):
        numbers = *self.floats(3, c), self.floats(c) ** 2 + np.float32(0.2)
        return self.add("BatchNormalization", x, *numbers), (c, h, w)

    def layer_norm(self, x, c, h, w):
        return self.add("LayerNormalization", x, *self.floats(2, c, h, w), axis=1, epsilon=0.1), (
            c,
            h,
            w,
        )

    def function(self, x, *shape):
        name = self.pick(["Erf", "Softplus", "Gelu", "Gelu"])
        how = {"approximate": self.pick(["none", "tanh"])} if name == "Gelu" else {}
        return self.add(name, x, **how), shape

    def softmax(self, x, *shape):
        return self.add("Softmax", x, axis=self.pick([1, -1])), shape

    def gate(self, x, *shape):
        return self.add("Mul", self.other(shape), self.add("Sigmoid", x)), shape

    def attention(self, x, *shape):
        scores = self.add("MatMul", x, self.add("Transpose", x, perm=[0, 1, 3, 2]))
        return self.add("MatMul", self.add("Tanh", scores), x), shape


CHAIN = ["conv", "matmul", "dense", "maxpool", "constant", "relu", "transpose"]
EXACT = [*CHAIN, "divide", "branch", "concat", "average", "reduce", "pad", "clip", "view"]
ENCLOSED = ["sigmoid", "batch_norm", "layer_norm", "function", "softmax", "gate", "attention"]
