"""The parts of an audit, in order, with the rows that each can give."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from certsep.audit import best_layer, drawn_layers, lemmas, random_layers, sigmoid_layers
from certsep.audit import relu_layers as relu
from certsep.audit.auditor import Auditor
from certsep.audit.findings import Finding
from certsep.audit.random_layers import LAWS


class Part(NamedTuple):
    """A function that gives findings, and for each row that it may give, what that is about.

    A part that fills a table instead has the table's name as its one row, about nothing.
    """

    rows: dict[str, str]
    run: Callable[[Auditor], Iterable[Finding]]


def _margin(name: str, method: str) -> Part:
    return Part({name: "margin"}, partial(relu.of_method, name, method))


GIVEN_LAYER = Part(relu.LAYER_ROWS, relu.of_given_layer)
PARTS = (
    Part(relu.PAPERS_ROWS, relu.of_the_papers_layer),
    Part({"Theorem 2.4": "margin on balls"}, relu.on_balls),
    _margin("Closed form (certsep)", "closed-form"),
    _margin("Shared neurons (certsep)", "compact"),
    *(Part(random_layers.rows_of(law), partial(random_layers.of_events, law)) for law in LAWS),
    *(Part(drawn_layers.rows_of(law), partial(drawn_layers.on_points, law)) for law in LAWS),
    *(
        Part(drawn_layers.row_of_covers(law), partial(drawn_layers.on_covers, law))
        for law in LAWS[:2]
    ),
    Part({"Lemma 2.1": "best margin"}, relu.with_more_neurons),
    Part(lemmas.ROWS, lemmas.findings),
    Part(sigmoid_layers.ROWS_OF_A_LINE, sigmoid_layers.along_one_projection),
    Part(sigmoid_layers.ROWS_OF_A_GRID, sigmoid_layers.on_a_grid),
    Part({best_layer.NAME: "best margin"}, best_layer.four_margins),
    GIVEN_LAYER,
    Part({"Methods": ""}, relu.compare_methods),
    Part({"Widths": ""}, random_layers.how_wide),
)
