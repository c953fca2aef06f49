"""Layers as the problem file states them, and the same layers as each verifier reads them."""

import json
from fractions import Fraction

import numpy as np
from helpers import scratch_file

from certsep import Network, checker


def matrix(*rows):
    def cells(row):
        values = ["{:x}/{:x}".format(*Fraction(x).as_integer_ratio()) for x in row if x]
        return {"columns": [j for j, x in enumerate(row) if x], "values": values}

    return {"width": len(rows[0]), "rows": list(map(cells, rows))}


def node(operator, *inputs, indices=(), matrices=()):
    listed = [matrix(*each) for each in matrices]
    return {"operator": operator, "inputs": inputs or [0], "indices": indices, "matrices": listed}


def select(*columns, given=0):
    return node("select", given, indices=[columns])


def graph(*nodes):
    return {"kind": "graph", "nodes": nodes}


def folded(*nodes):
    return {"kind": "dense", "activation": "linear", "nodes": nodes}


def problem(points, *layers, version=2):
    """The checker's reading."""
    document = {"format": "certsep-problem", "version": version, "labels": ["a"] * len(points)}
    document |= {"points": matrix(*points), "layers": layers}
    return checker.read_problem(json.dumps(document).encode())


def network(width, *layers):
    """The library's reading, of a network file that has these nodes."""
    arrays = {}

    def stored(array, suffix=""):
        arrays[(name := f"W{len(arrays)}") + suffix] = array
        return name

    def numbers(rows):
        return stored(np.frombuffer("\n".join(map(" ".join, rows)).encode(), np.uint8), "_exact")

    def dense(given):
        rows = [dict(zip(*row.values(), strict=True)) for row in given["rows"]]
        return {"numbers": numbers([x.get(j, "0") for j in range(given["width"])] for x in rows)}

    def sparse(given):
        places = [(i, j) for i, row in enumerate(given["rows"]) for j in row["columns"]]
        entries = np.array([(*place, k) for k, place in enumerate(places)])
        values = [value for row in given["rows"] for value in row["values"]]
        shape = len(given["rows"]), given["width"]
        return {"numbers": numbers([values]), "entries": stored(entries), "shape": shape}

    def in_arrays(each):
        matrices = map(sparse if each["operator"] == "maxpool" else dense, each["matrices"])
        indices = [stored(np.array(listed, dtype=int)) for listed in each["indices"]]
        return each | {"indices": indices, "matrices": list(matrices)}

    listed, found = [], None
    for layer in layers:  # one at a time, since each must state the width of the one before
        inputs = found.layers[-1].n_outputs if found else width
        entry = {"inputs": inputs, "steps": "", "folded": layer["kind"] == "dense", "names": []}
        listed.append(entry | {"nodes": list(map(in_arrays, layer["nodes"]))})
        text = np.frombuffer(json.dumps(listed).encode(), np.uint8)
        with scratch_file() as path:
            with path.open("wb") as file:
                np.savez(file, format="certsep-network", version=2, layers=text, **arrays)
            found = Network.load(path)
    return found
