"""The public function `certify_layers`, and the questions that it shares with ``--layer all``."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from certsep.claims.joint.rows import Sample
from certsep.claims.joint.tasks import JOINT, JointBatch, joint_tasks
from certsep.claims.separability.tasks import SCHEMES, Batch, tasks_of
from certsep.claims.stored import STORED, notes_about
from certsep.depth.result import ByDepth, depth_of
from certsep.errors import InputError
from certsep.exact.arguments import choice
from certsep.exact.convert import as_matrix, is_sequence
from certsep.exact.matrix import ExactMatrix
from certsep.network.model import Network, fitted_to
from certsep.problem import Problem
from certsep.report.depth import Profile, names_of
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import listing, quoted
from certsep.search.options import Options


@shows_progress
def certify_layers(
    X: Any,
    y: Any,
    network: Network | None = None,
    scheme: Literal["ovo", "ovr", "joint"] = "ovo",
    *,
    layers: Sequence[int | str] | None = None,
    norm: float | Literal["inf"] = 2,
    fit_intercept: bool = True,
    margin: Literal["auto", "exact", "bounds", "skip"] = "auto",
    solver: Literal["auto", "highs", "cvxpy"] = "auto",
    time_limit: float | None = None,
    executor: Any = None,
) -> ByDepth:
    """Prove whether the classes are linearly separable at the input and after every layer.

    Parameters
    ----------
    X : table, or a mapping from names to tables
        The inputs of the network. Or else activations in order of depth, as `record_activations`
        gives them: the proofs are then about those stored floats, and say so.
    y : sequence, with one label a row
    network : Network
        Unless X is a mapping. The proofs are about its true features, in real arithmetic.
    scheme : {"ovo", "ovr", "joint"}
        Ask about every pair of classes, each class against the rest, or one argmax layer for all.
    layers : sequence of int or str, optional
        Ask only at these layers, by number or by name. A network's input is layer 0.
    norm, fit_intercept, margin, solver
        As in `certify`.
    time_limit : float, optional
        Seconds for each question. One that is left undecided does not stop the others.
    executor : concurrent.futures.Executor or Dask client, optional
        Where to run the questions.

    Returns
    -------
    ByDepth
        A mapping in which ``result[layer][task]`` is a verified certificate. A task is ``(a, b)``,
        ``a`` or ``"joint"``, by the scheme. It has ``separable_from``, ``to_frame``, ``plot``,
        ``report`` and ``save``.

    Examples
    --------
    >>> fold = Network.dense([([[1], [-1]], [0, 0]), ([[1, 1]], [0])])
    >>> result = certify_layers([[-2], [0], [2]], ["far", "near", "far"], fold)
    >>> result
    <ByDepth: Separable from layer 1 on>
    >>> [str(result[layer]["far", "near"].margin) for layer in result]
    ['None', '0.707106781186547', '1']
    """
    options = Options.of(norm, fit_intercept, margin, solver, time_limit)
    stored: dict[str, ExactMatrix] = {}
    if isinstance(X, Mapping):
        if network is not None:
            raise InputError("give a network or named activations, not both")
        stored, notes = _stored(X), {STORED: True}
        problem = Problem.labelled(next(iter(stored.values())), y)
    elif network is None:
        raise InputError("give a network, or else X as a mapping from names to activations")
    else:
        problem, notes = Problem.of(X, y), notes_about(X)
    network = fitted_to(problem.points, network)
    depths = _depths(layers, names_of(network, stored), is_stored=bool(stored))
    batch = batch_by_depth(problem, network, options, scheme, depths, notes)
    batch = dataclasses.replace(batch, stored=stored)
    return ByDepth(Profile(batch, batch.answers(executor, Deadline())))


def batch_by_depth(
    problem: Problem,
    network: Network,
    options: Options,
    scheme: str,
    depths: Sequence[int],
    notes: Mapping[str, Any],
) -> Batch:
    """List a scheme's questions at each depth."""
    if choice("scheme", scheme, [*SCHEMES, JOINT]) != JOINT:
        return Batch(problem, network, options, tasks_of(problem, scheme, depths), notes)
    if options.norm != 2:
        raise InputError("the joint margin is in norm 2 only")
    Sample.whole(problem)  # which refuses too few classes, or too many
    return JointBatch(problem, network, options, joint_tasks(depths), notes)


def _stored(activations: Mapping[Any, Any]) -> dict[str, ExactMatrix]:
    if not activations:
        raise InputError("X has no activations")
    stored: dict[str, ExactMatrix] = {}
    for name, table in activations.items():
        if not isinstance(name, str):
            raise InputError(f"the name of a layer must be text, not {quoted(name)}")
        stored[name] = as_matrix(table, f"X[{name!r}]")
        first = next(iter(stored))
        if (ours := stored[name].n_rows) != (theirs := stored[first].n_rows):
            raise InputError(f"X[{name!r}] has {ours} rows but X[{first!r}] has {theirs}")
    return stored


def _depths(layers: object, names: Sequence[Sequence[str]], *, is_stored: bool) -> list[int]:
    if layers is None:
        return list(range(len(names)))
    listed: list[Any] = list(layers) if is_sequence(layers) else [layers]  # type: ignore[call-overload]
    depths = [depth_of(layer, names, is_stored=is_stored) for layer in listed]
    if not depths:
        raise InputError("layers is empty")
    if None in depths:
        known = listing([repr(each[0]) for each in names], 40)
        numbered = "" if is_stored else f", numbered from 0 to {len(names) - 1}"
        missing = quoted(listed[depths.index(None)])
        raise InputError(f"there is no layer {missing}; the layers are {known}{numbered}")
    return sorted({depth for depth in depths if depth is not None})
