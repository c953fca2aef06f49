"""The certificates at every depth, as users hold them."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from certsep.claims.separability.bundle import write_bundle
from certsep.claims.separability.collection import without_data
from certsep.claims.separability.tasks import Answer
from certsep.errors import InputError, UndecidedError
from certsep.report.depth import Profile
from certsep.report.depth_page import depth_page
from certsep.report.depth_plot import DepthPlot
from certsep.report.figures import SHORT_CAVEAT
from certsep.report.grids import verdict_of
from certsep.report.layout import Part, card
from certsep.runtime.files import PathLike, import_extra, write_bytes
from certsep.runtime.text import quoted


def depth_of(layer: object, names: Sequence[Sequence[str]], *, is_stored: bool) -> int | None:
    """Find a layer by any of its names or, in a network, by its number."""
    if isinstance(layer, str):
        return next((depth for depth, own in enumerate(names) if layer in own), None)
    if is_stored or isinstance(layer, bool) or not isinstance(layer, numbers.Integral):
        return None
    return int(layer) if 0 <= int(layer) < len(names) else None


class _AtLayer(Mapping[Any, Any]):
    """One layer's certificates by task. An undecided one raises, so that it cannot be missed."""

    def __init__(self, answers: Mapping[Any, Answer]) -> None:
        self._answers = answers

    def __getitem__(self, task: Any) -> Any:
        _, proved, limit = self._answers[task]
        if proved.certificate is None:
            raise UndecidedError(f"for {quoted(task)}, {limit}", proved)
        return proved.certificate

    def __contains__(self, task: object) -> bool:
        return task in self._answers

    def __iter__(self) -> Iterator[Any]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def __repr__(self) -> str:
        return repr({task: verdict_of(answer) for task, answer in self._answers.items()})


class ByDepth(Mapping[Any, Mapping[Any, Any]]):
    """Verified certificates by layer and then by task, from `certify_layers`.

    The keys are a network's numbers of layers, from 0 for the input, or the names of stored
    activations. A network's layer is also found by any of its names. Looking up a question that
    was left undecided raises `UndecidedError`.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = Profile(without_data(profile.batch), profile.answers)

    @property
    def separable_from(self) -> int | str | None:
        """The first layer from which every question is proved separable, or None.

        Test it with ``is None``, since layer 0 is a network's input.
        """
        depth = self._profile.separable_from()
        return None if depth is None else self._profile.key(depth)

    @property
    def undecided(self) -> tuple[tuple[int | str, Any], ...]:
        """The layer and the task of each question that a limit cut short."""
        profile = self._profile
        tasks = (answer.task for answer in profile.in_order() if answer.limit)
        return tuple((profile.key(task.layers), profile.batch.key(task)) for task in tasks)

    def to_frame(self) -> Any:
        """Return a pandas frame with one row a question, whose margins are rounded to floats."""
        profile = self._profile
        rows = [
            {
                "layer": profile.key(answer.task.layers),
                "name": profile.names[answer.task.layers][0],
                **profile.fields(answer),
                "undecided": answer.limit,
                "stored_activations": profile.is_about_floats,
            }
            for answer in profile.in_order()
        ]
        return import_extra("pandas", "frames", "to_frame").DataFrame(rows)

    def plot(self, ax: Any = None) -> Any:
        """Draw the relative margin by depth, on new Matplotlib axes or these, and return them."""
        title = self._profile.verdict()
        if self._profile.is_about_floats:
            title += f"\n{SHORT_CAVEAT}"
        return DepthPlot.of(self._profile).plot(ax, title)

    def report(self, path: PathLike, X: Any = None, y: Any = None) -> None:
        """Write a self-contained HTML page, atomically. Given the data, it draws the points too."""
        # The views know every kind of claim, which `certsep certify` need not wait for.
        from certsep.report.views import setting_for, with_data

        batch = self._profile.batch
        command = "certsep.check(result[layer][task], X, y, network[:layer])"
        if batch.stored:
            command = "certsep.check(result[layer][task], activations[layer], y)"
        setting = setting_for(batch.problem, batch.network, X, command, batch.stored)
        write_bytes(path, depth_page(with_data(self._profile, X, y), setting))

    def save(self, path: PathLike, *, version: int = 1) -> None:
        """Write every certificate about a network to one bundle, as ``--layer all`` does."""
        if self._profile.batch.stored:
            raise InputError(
                "a bundle is about one table, and each layer's stored activations are another; "
                "use result[layer][task].save(path)"
            )
        found = (answer.proved.certificate for answer in self._profile.answers)
        if not (proved := [each for each in found if each is not None]):
            raise InputError("no question was decided, so there is nothing to save")
        write_bundle(proved, path, version)

    def __getitem__(self, layer: Any) -> Mapping[Any, Any]:
        profile = self._profile
        depth = depth_of(layer, profile.names, is_stored=bool(profile.batch.stored))
        if depth is None or depth not in profile.by_depth:
            raise KeyError(layer)
        return _AtLayer({profile.batch.key(each.task): each for each in profile.by_depth[depth]})

    def __iter__(self) -> Iterator[int | str]:
        return map(self._profile.key, self._profile.depths)

    def __len__(self) -> int:
        return len(self._profile.depths)

    def __str__(self) -> str:
        return self._profile.brief()

    def __repr__(self) -> str:
        stored = ", for the stored activations" if self._profile.is_about_floats else ""
        return f"<ByDepth: {self._profile.verdict()}{stored}>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        verdict, *caveats, summary = self._profile.heading()
        table, legend = self._profile.overview(), self._profile.legend()
        return card(Part(verdict, lines=[summary], cautions=caveats, table=table, notes=legend))
