"""The SHA-256 of a problem's values, whatever types hold them. See ``docs/format.md``."""

import hashlib
import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network import Network
from certsep.network.layer import Layer, is_folded, names_in_problem, parameters_of, stated
from certsep.problem import Pair

_INFINITY = 0x7FF << 52
_SIGN = 1 << 63
_LARGEST_FLOAT = 2**1024 - 2**971
_REACH = 99  # of a short decimal's exponent
_Encoded = tuple[bytes | memoryview, bytes, bytes]  # words, digits, ratios


def problem_digest(pair: Pair, network: Network) -> str:
    """Return the digest of the two classes' rows and of the network."""
    return _digest(2 * pair.rows + (pair.signs > 0), pair.points, network)


def network_digest(network: Network, width: int) -> str:
    """Return the digest of a problem with this network and no rows."""
    return _digest(np.zeros(0, dtype=np.intp), Matrix(np.zeros((0, width))), network)


def _digest(signs: NDArray[Any], points: ExactMatrix, network: Network) -> str:
    whole = hashlib.sha256(b"certsep-problem-1\n")
    whole.update(hashlib.sha256(signs.astype("<u8").tobytes()).digest())
    whole.update(matrix_digest(points))
    for layer in network.layers:
        whole.update(_folded_layer(layer) if is_folded(layer) else _graph_layer(layer))
    return whole.hexdigest()


def _folded_layer(layer: Layer) -> bytes:
    names = "{} {}\n".format(*names_in_problem(layer)).encode()
    return names + b"".join(map(matrix_digest, parameters_of(layer)))


def _graph_layer(layer: Layer) -> bytes:
    """Hash the nodes in place of an activation, with zeros of the layer's shape as its numbers."""
    nodes = hashlib.sha256()
    for operator, inputs in stated(layer).graph.nodes:
        name, indices, matrices = operator.parts()
        nodes.update(f"{name} {list(inputs)} {[each.tolist() for each in indices]}\n".encode())
        nodes.update(b"".join(map(matrix_digest, matrices)))
    shapes = (struct.pack("<2Q", layer.n_outputs, width) for width in (layer.n_inputs, 1))
    zeros = (hashlib.sha256(shape + 4 * hashlib.sha256().digest()).digest() for shape in shapes)
    return f"graph {nodes.hexdigest()}\n".encode() + b"".join(zeros)


def matrix_digest(matrix: ExactMatrix) -> bytes:
    """Hash the shape, where the runs of non-zeros start and stop, and the non-zero values."""
    streams, denominator = [hashlib.sha256() for _ in range(4)], matrix.numbers.denominator
    runs = _sparse_runs(matrix) if isinstance(matrix, SparseMatrix) else _runs(matrix.dense())
    for edges, cells in runs:
        encoded = edges.astype("<u8").tobytes(), *_encode(cells, denominator)
        for stream, data in zip(streams, encoded, strict=True):
            stream.update(data)
    shape = struct.pack("<2Q", matrix.n_rows, matrix.n_columns)
    return hashlib.sha256(shape + b"".join(stream.digest() for stream in streams)).digest()


def _runs(matrix: Matrix) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Yield the edges of the runs and the non-zero cells, a block at a time."""
    in_run = False
    # Floats come in long blocks, so that a thread which hashes them seldom waits for the GIL.
    for block in matrix.blocks(times=8 if matrix.is_float else 1):
        cells = matrix.values[block].ravel()
        present = cells != 0
        is_full = present.all()
        changes = np.flatnonzero(np.diff(present[:1] if is_full else present, prepend=in_run))
        yield changes + block.start * matrix.n_columns, cells if is_full else cells[present]
        in_run = bool(present[-1])


def _sparse_runs(matrix: SparseMatrix) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    places = matrix.rows * matrix.n_columns + matrix.columns
    starts, stops = np.diff(places, prepend=-2) > 1, np.diff(places, append=-1) != 1
    edges = np.column_stack([places[starts], places[stops] + 1]).ravel()
    yield edges[edges < matrix.n_rows * matrix.n_columns], matrix.cells


def _encode(cells: NDArray[Any], denominator: int) -> _Encoded:
    if Matrix(cells, denominator).fits_float64():
        return cells.astype("<f8", order="C", copy=False).data, b"", b""
    if cells.dtype == np.int64 and 10**18 % denominator == 0:
        places = next(k for k in range(19) if 10**k % denominator == 0)
        factor = 10**places // denominator
        if max(int(cells.max(initial=0)), -int(cells.min(initial=0))) * factor < 2**63:
            return _encode_decimals(cells * factor, places)
    is_decimal = denominator > 1 and 10**_REACH % denominator == 0
    if is_decimal and cells.dtype.kind in "iO" and set(map(type, cells.tolist())) == {int}:
        return _encode_long_decimals(cells.astype(object), denominator)
    listed = cells.tolist()  # pixels over 255, say, take few values
    parts = {cell: _encode_one(Fraction(cell, denominator)) for cell in set(listed)}
    streams = ({cell: part[stream] for cell, part in parts.items()} for stream in range(3))
    words, digits, ratios = (b"".join(map(each.__getitem__, listed)) for each in streams)
    return words, digits, ratios


def _encode_decimals(cells: NDArray[np.int64], places: int) -> _Encoded:
    """Encode ``cells / 10**places`` in bulk."""
    sizes = np.abs(cells)
    whole, rest = np.divmod(sizes, 5**places)
    is_binary = (rest == 0) & (whole // np.maximum(whole & -whole, 1) < 2**53)
    words = np.ldexp(whole.astype(np.float64), -places).view(np.uint64)
    digits = sizes[~is_binary]
    exponents = np.full(len(digits), -places)
    while (round_ := digits % 10 == 0).any():
        digits[round_] //= 10
        exponents[round_] += 1
    words[~is_binary] = _INFINITY + _REACH + exponents
    words[cells < 0] |= np.uint64(_SIGN)
    return words.astype("<u8").tobytes(), digits.astype("<u8").tobytes(), b""


def _encode_long_decimals(cells: NDArray[Any], denominator: int) -> _Encoded:
    """Encode in bulk those that can only be short decimals, and the others singly."""
    places = next(k for k in range(_REACH + 1) if 10**k % denominator == 0)
    sizes = np.abs(cells) * (10**places // denominator)
    is_plain = (sizes % 5**places != 0) & (sizes < 10**_REACH)
    texts = np.where(is_plain, sizes, 1).astype(str)
    stripped = np.strings.rstrip(texts, "0")
    lengths = np.strings.str_len(stripped)
    is_plain &= lengths <= 19
    words = (_INFINITY + _REACH - places + np.strings.str_len(texts) - lengths).astype("<u8")
    words[cells < 0] |= np.uint64(_SIGN)
    digits = np.array(list(map(int, np.where(is_plain, stripped, "0").tolist())), dtype="<u8")
    ratios = []
    for at in np.flatnonzero(~is_plain).tolist():
        word, own, ratio = _encode_one(Fraction(cells[at], denominator))
        words[at], digits[at] = int.from_bytes(word, "little"), int.from_bytes(own, "little")
        ratios.append(ratio)
    return words.tobytes(), digits[digits > 0].tobytes(), b"".join(ratios)


def _encode_one(value: Fraction) -> _Encoded:
    numerator, denominator = value.as_integer_ratio()
    size = abs(numerator)
    if size <= _LARGEST_FLOAT and (near := float(value)) == value:
        return struct.pack("<d", near), b"", b""
    if size < 10 ** (_REACH + 19) and 10**_REACH % denominator == 0:
        text = str(size * (10**_REACH // denominator))
        digits = text.rstrip("0")
        zeros = len(text) - len(digits)
        if len(digits) <= 19 and zeros <= 2 * _REACH:
            word = _SIGN * (numerator < 0) + _INFINITY + zeros
            return struct.pack("<Q", word), struct.pack("<Q", int(digits)), b""
    return bytes(8), b"", f"{numerator:x}/{denominator:x};".encode()
