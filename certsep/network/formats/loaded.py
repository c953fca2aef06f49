"""The layers that were read from a file, and why any others could not be."""

import numbers
from dataclasses import dataclass

from certsep.errors import InputError
from certsep.network.layer import Layers, until
from certsep.runtime.files import PathLike
from certsep.runtime.text import in_command, listing, option, quoted


@dataclass(frozen=True)
class LoadedNetwork:
    """The layers of a file, as far as they could be read."""

    layers: Layers
    path: PathLike
    notices: tuple[str, ...] = ()
    last_notice: str | None = None  # it concerns only the last of these layers
    refusal: str | None = None  # why the rest of the file cannot be used
    bare: tuple[int, str] | None = None  # a depth that lacks its activation, and the notice of that

    def chosen(self, count: int | None, name: str | None) -> Layers:
        """Return the layers up to a number or a name or, with neither, the whole model."""
        if name is None:
            return self.first(count)
        if count is not None:
            raise InputError("give a number of layers or a name to stop at, not both")
        return up_to(self.layers, name, str(self.path), self.refusal)

    def first(self, count: int | None) -> Layers:
        """Return this many layers or, for None, the whole model."""
        usable = len(self.layers)
        if isinstance(count, bool) or not isinstance(count, numbers.Integral | None):
            raise InputError(f"layers must be a whole number, not {quoted(count)}")
        if self.refusal and (count is None or count > usable):
            if not usable:
                raise InputError(self.refusal)
            last = names_by_layer(self.layers)[-1][0]  # from_torch takes a name, and no number
            cut = option("layers", usable) if in_command() else option("until", last)
            raise InputError(f"{self.refusal}; up to layer {usable} it can be used, with {cut}")
        if count is not None and not 0 <= count <= usable:
            raise InputError(f"the number of layers must be from 0 to {usable} for {self.path}")
        return self.layers[:count]

    def notices_for(self, layers: Layers) -> list[str]:
        """Return what a user of these first layers should be told."""
        is_cut = layers and layers[-1] is self.layers[len(layers) - 1]  # and not a part of one
        if is_cut and len(layers) == len(self.layers):
            return [*self.notices, *filter(None, [self.last_notice])]
        if is_cut and self.bare and self.bare[0] == len(layers):
            return [*self.notices, self.bare[1]]
        return list(self.notices)


def names_by_layer(layers: Layers) -> list[tuple[str, ...]]:
    """Return the names of each layer's outputs, where one without any is named by its number."""
    return [each.names or (f"layer{k}",) for k, each in enumerate(layers, start=1)]


def up_to(layers: Layers, name: str, where: str, refusal: str | None = None) -> Layers:
    """Return the layers up to a named module or tensor, or say which names there are."""
    if not isinstance(name, str):
        raise InputError(f"a name must be text, not {quoted(name)}; cut by number with network[:k]")
    if (found := until(layers, name)) is not None:
        return found
    names = [each[0] for each in names_by_layer(layers)]
    if name in names:
        return layers[: names.index(name) + 1]
    known = f"; its layers end at {listing(list(map(quoted, names)), 40)}" if names else ""
    if refusal:
        raise InputError(f"{refusal}, and nothing before it is named {quoted(name)}{known}")
    raise InputError(f"{where} has no module or tensor named {quoted(name)}{known}")
