"""Answers at several depths, in words and tables: from which layer on the classes are separable."""

import collections
from collections.abc import Iterator, Mapping, Sequence

from certsep.claims.joint.tasks import JOINT
from certsep.claims.separability.tasks import Answer, Batch
from certsep.claims.stored import CAVEAT, STORED
from certsep.network.formats.loaded import names_by_layer
from certsep.network.model import Network
from certsep.report.grids import Results, as_text, log_relative_margin, verdict_of
from certsep.report.layout import Cell
from certsep.runtime.text import count, listing, printable


def names_of(network: Network, stored: Mapping[str, object]) -> list[tuple[str, ...]]:
    """Return the names of the features at each depth, the best first."""
    if stored:
        return [(name,) for name in stored]
    return [("input",), *names_by_layer(network.layers)]


class Profile(Results):
    """The same questions, answered at each depth."""

    def __init__(self, batch: Batch, answers: Sequence[Answer]) -> None:
        super().__init__(batch, answers)
        self.names = names_of(batch.network, batch.stored)
        self.by_depth: dict[int, list[Answer]] = {depth: [] for depth in self.depths}
        for answer in answers:
            self.by_depth[answer.task.layers].append(answer)

    @property
    def is_about_floats(self) -> bool:
        """Whether the proofs are about stored activations."""
        return bool(self.batch.notes.get(STORED))

    @property
    def has_one_task(self) -> bool:
        return len(self.answers) == len(self.depths)

    def in_order(self) -> Iterator[Answer]:
        """Yield the answers in order of depth."""
        return (answer for answers in self.by_depth.values() for answer in answers)

    def key(self, depth: int) -> int | str:
        """Return a network's number of layers, or the name of stored activations."""
        return self.names[depth][0] if self.batch.stored else depth

    def title(self, depth: int) -> str:
        """Name a layer in a table or on an axis."""
        name = printable(self.names[depth][0])
        if self.batch.stored or not depth:
            return name
        if name == f"layer{depth}":
            return str(depth)
        return f"{depth} ({name!r})" if name[0].isdigit() else f"{depth} ({name})"

    def tally(self, depth: int) -> collections.Counter[str]:
        """Count the verdicts at one depth."""
        return collections.Counter(map(verdict_of, self.by_depth[depth]))

    def separable_from(self) -> int | None:
        """Return the first depth from which all that was asked is proved separable."""
        first = None
        for depth in reversed(self.depths):
            if set(self.tally(depth)) != {"separable"}:
                break
            first = depth
        return first

    def verdict(self) -> str:
        """Say where the classes are separable, without a full stop."""
        good = [depth for depth in self.depths if set(self.tally(depth)) == {"separable"}]
        is_open = any("inseparable" not in self.tally(k) for k in self.depths if k not in good)
        how = " by one argmax layer" if self.batch.scheme == JOINT else ""
        how += "" if self.batch.options.fit_intercept else " with no intercept"
        separable = ("proved separable" if is_open else "separable") + how
        if (first := self.separable_from()) is not None:
            text = f"{separable} from {self._places([first])} on"
            if earlier := [depth for depth in good if depth < first]:
                text += f", and also at {self._places(earlier)}"
        elif good:
            text = f"{separable} only at {self._places(good)}"
        elif self.has_one_task:
            text = f"not {separable} at any layer"
        else:
            text = f"at no layer are all the classes {separable}"
        if len(self.depths) < len(self.names):
            text += f", of the {count(len(self.depths), 'layer')} asked about"
        return text[0].upper() + text[1:]

    def _places(self, depths: Sequence[int]) -> str:
        at_input = 0 in depths and not self.batch.stored
        name = self.title if self.batch.stored or len(depths) == 1 else str
        titles = [name(depth) for depth in depths[at_input:]]
        places = ["the input"] if at_input else []
        if titles:
            places.append(f"{'layers' if titles[1:] else 'layer'} {listing(titles)}")
        return " and ".join(places)

    def heading(self) -> list[str]:
        """Return the verdict, what it is about if that is stored floats, and the counts."""
        caveat = [CAVEAT] if self.is_about_floats else []
        return [f"{self.verdict()}.", *caveat, self.summary()]

    def hardest(self, depth: int) -> Answer:
        """Return an inseparable question, or else an undecided one or the least relative margin."""
        answers = self.by_depth[depth]
        for verdict in ("inseparable", "undecided"):
            if found := [answer for answer in answers if verdict_of(answer) == verdict]:
                return found[0]
        return min(answers, key=log_relative_margin)

    def overview(self) -> tuple[list[str], list[list[Cell]]]:
        """Return the titles and one row a layer."""
        rows = []
        for depth, answers in self.by_depth.items():
            hardest = self.hardest(depth)
            row = [Cell(self.title(depth)), self.cell(hardest)]
            if not self.has_one_task:
                share = f"{self.tally(depth)['separable']:,} of {len(answers):,}"
                row[1:1] = Cell(share), Cell(self.batch.name(hardest.task))
            rows.append(row)
        if self.has_one_task:
            return ["Layer", f"Margin of {self.batch.name(self.answers[0].task)}"], rows
        return ["Layer", "Separable", "Hardest", "Its margin"], rows

    def grid(self) -> tuple[list[str], list[list[Cell]]]:
        """Return the titles and one row a task."""
        titles = [f"Layer {k}" if k else "Input" for k in self.depths]
        if self.batch.stored:
            titles = list(map(self.title, self.depths))
        rows = [
            [Cell(self.batch.name(answers[0].task)), *map(self.cell, answers)]
            for answers in zip(*self.by_depth.values(), strict=True)
        ]
        return ["Classes", *titles], rows

    def brief(self) -> str:
        """Write the heading and one line a layer."""
        return self._text([self.overview()])

    def __str__(self) -> str:
        return self._text([self.grid()] if self.has_one_task else [self.overview(), self.grid()])

    def _text(self, tables: Sequence[tuple[list[str], list[list[Cell]]]]) -> str:
        bodies = [as_text(*each) for each in tables]
        return "\n\n".join(["\n".join(self.heading()), *bodies, "\n".join(self.legend())])
