"""What every result is made of, and the file's envelope around a claim and its witness."""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any, Generic, NamedTuple, TypeVar, cast

from certsep.claims.excerpt import Excerpt
from certsep.claims.fields import Fields
from certsep.claims.scope import Scope
from certsep.claims.stored import STORED, with_caveat
from certsep.errors import InputError, InvalidCertificateError
from certsep.network.model import Network
from certsep.problem import Label, class_names, label_name
from certsep.runtime import limits
from certsep.runtime.files import PathLike, write_bytes
from certsep.runtime.text import option, quoted

FORMAT, VERSIONS = "certsep-certificate", (1, 2)
MEASURED = "for_cautions"  # the note that stands in for an excerpt
Json = dict[str, Any]

_Claim = TypeVar("_Claim")
_Witness = TypeVar("_Witness")

# A file names its classes by strings. A note says which types to give them back in Python.
_LABEL_TYPES: dict[str, Callable[[str], Label]] = {
    "bool": lambda name: name == "1",
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "Fraction": lambda name: Fraction(*map(int, name.split("/"))),
}


@dataclass(frozen=True)
class Proof(Generic[_Claim, _Witness]):
    """A claim, the witness that proves it, and the digest of the data that it is about."""

    claim: _Claim
    witness: _Witness
    digest: str
    notes_json: str = field(compare=False)  # text, so that it cannot be changed
    excerpt: Excerpt | None = field(default=None, compare=False, repr=False)  # never verified

    @property
    def notes(self) -> Json:
        return dict(json.loads(self.notes_json))


@dataclass(frozen=True, repr=False)
class Result(abc.ABC, Generic[_Claim, _Witness]):
    """A proof as users hold it."""

    _proof: Proof[_Claim, _Witness]

    @abc.abstractmethod
    def _encode(self) -> tuple[Json, Json]:
        """Return the claim, without its classes, and the witness, as a file holds them."""

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels that the claim is about."""
        return cast(tuple[Label, ...], cast(Any, self._proof.claim).classes)

    @property
    def notes(self) -> Json:
        """A copy of the unchecked remarks, such as which solver and steps ran."""
        return {name: note for name, note in self._proof.notes.items() if name != MEASURED}

    @property
    def cautions(self) -> dict[str, str]:
        """Ways in which this true answer may mislead, as sentences by name. They are not proved.

        ``"few-points"`` says that shuffled labels would probably be separable too, and
        ``"rounding"`` that the margin is as small as the rounding of the input.
        """
        from certsep.report.cautions import cautions_of

        return cautions_of(self._proof) if self._is_separable else {}

    @property
    def _is_separable(self) -> bool:
        """Whether it claims that classes are separable, which is what the cautions are about."""
        return False

    def plot(
        self,
        X: Any,
        y: Any = None,
        network: Network | None = None,
        *,
        ax: Any = None,
        **design: Any,
    ) -> Any:
        """Draw the answer on its data, on new Matplotlib axes or these, and return them.

        Two features are drawn in their plane, with the boundary and its margin or with the classes'
        hulls. More are drawn by their scores, or by the weights of the rows that overlap.

        Parameters
        ----------
        X, y, network
            As for `check`. Other data than the result is about raises `InputError`.
        ax : matplotlib.axes.Axes, optional
        **design
            For a regression, any ``data``, ``categorical``, ``order`` and ``sample_weight``.

        Examples
        --------
        >>> from certsep import certify
        >>> from matplotlib.figure import Figure
        >>> X, y = [[0, 0], [0, 1], [2, 0], [3, 2]], ["a", "a", "b", "b"]
        >>> certify(X, y).plot(X, y, ax=Figure().subplots()).get_xlabel()
        'x0'
        """
        from certsep.report.views import View

        return View.of(self, X, y, network, design).plot(ax)

    def report(
        self, path: PathLike, X: Any, y: Any = None, network: Network | None = None, **design: Any
    ) -> None:
        """Write a self-contained HTML page, atomically. It takes the data as `plot` does."""
        from certsep.report.views import View

        View.of(self, X, y, network, design).report(path)

    def _with_remarks(self, text: str) -> str:
        """End an explanation with what it is about, if that is stored floats, and its cautions."""
        return "\n".join([with_caveat(text, self.notes), *caution_lines(self)])

    def _repr_html_(self) -> str:
        from certsep.report.views import result_card

        return result_card(self)

    @property
    def _first_version(self) -> int:
        """The earliest version of the format that can hold this claim."""
        return 1

    def _for_version_1(self) -> Result[_Claim, _Witness]:
        """Return the same result with a witness of a kind that version 1 has."""
        return self

    def save(self, path: PathLike, *, version: int = 1) -> None:
        """Write the certificate as JSON, atomically.

        Every checker reads version 1. Version 2 may be far shorter, and quicker to write, because
        it leaves out a wide plane or a large overlap's exact weights. A claim that version 1 lacks
        is always written as version 2.
        """
        write_document(document_of(self, version), path)

    def __repr__(self) -> str:
        stored = ", for the stored activations" if self.notes.get(STORED) else ""
        return f"<{type(self).__name__}: {self._proof.claim}{stored}>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


class Question(NamedTuple):
    """One kind of claim: all that is needed to load it, check it and say what was confirmed.

    `verify` returns the claim, or raises `InvalidCertificateError`. It takes a proof, a `Problem`,
    a network and a deadline or, for a regression, a proof and a `Design`. The claim's ``classes``
    must name the rows that it tests, since the scope is counted from them; None is all the rest.
    """

    result: type[Result[Any, Any]]
    kinds: tuple[str, ...]  # of its claim, in a file
    decode: Callable[[str, tuple[Label, ...], Fields, Fields, Json], tuple[Any, Any]]
    verify: Callable[..., Any]
    confirmation: Callable[[Any, Scope], str]  # what follows "Confirmed: "
    record: Callable[[Any], Json]  # the claim's fields in ``--json``
    is_regression: bool = False
    later_witnesses: tuple[str, ...] = ()  # the kinds that version 1 cannot hold


def proof_of(result: Result[_Claim, _Witness]) -> Proof[_Claim, _Witness]:
    """Look inside a result."""
    return result._proof


def caution_lines(result: Result[Any, Any] | None) -> list[str]:
    """Return a result's cautions as they are printed."""
    return [] if result is None else [f"Caution: {text}" for text in result.cautions.values()]


def restore(result: Result[Any, Any], state: Json, parts: Callable[[], tuple[Any, Any]]) -> None:
    """Unpickle a result. In a released pickle the claim and the witness lie loose, as `parts`."""
    if "_proof" not in state:
        state["_proof"] = Proof(*parts(), state["_digest"], state["_notes"])
    vars(result).update({each.name: state[each.name] for each in dataclasses.fields(result)})


def label_record(label: Label) -> object:
    """Give a label for ``--json``, keeping its type where JSON has it."""
    is_finite_float = isinstance(label, float) and math.isfinite(label)
    return label if is_finite_float or isinstance(label, int | str | None) else str(label)


@contextlib.contextmanager
def own_certificate() -> Iterator[None]:
    """Treat the rejection of a certificate that was just made as a fault in certsep."""
    try:
        yield
    except InvalidCertificateError as error:
        raise RuntimeError(f"certsep made a certificate that it rejects: {error}") from error


def document_of(result: Result[Any, Any], version: int) -> Json:
    """Put a result in its envelope."""
    if isinstance(version, bool) or not isinstance(version, Integral) or version not in VERSIONS:
        raise InputError(f"version must be 1 or 2, not {quoted(version)}")
    version = max(version, result._first_version)
    claim, witness = (result._for_version_1() if version == 1 else result)._encode()
    types = [type(label).__name__ for label in result.classes]
    return {
        "format": FORMAT,
        "version": int(version),
        "claim": {"kind": claim["kind"], "classes": class_names(result.classes), **claim},
        "witness": witness,
        "problem_sha256": result._proof.digest,
        "notes": result._proof.notes | _measured(result._proof) | {"class_types": types},
    }


def _measured(proof: Proof[Any, Any]) -> Json:
    """Return the note that gives a loaded certificate the same cautions, if it needs one."""
    from certsep.report.cautions import measurements

    return {MEASURED: facts} if proof.excerpt and (facts := measurements(proof)) else {}


def write_document(document: Json, path: PathLike) -> None:
    """Write a file that a verifier can read, or none."""
    data = json.dumps(document, indent=1).encode() + b"\n"
    longest = max(map(len, re.findall(b"-?[0-9a-f]+", data)))
    if longest > limits.MAX_HEX_DIGITS or len(data) > limits.MAX_FILE_BYTES:
        raise InputError(
            f"cannot write {path}: the certificate is past the format's limits on size; "
            f"{option('margin', 'bounds')} gives a shorter one"
        )
    write_bytes(path, data)


def result_in(document: Fields, questions: Sequence[Question], latest: int = VERSIONS[-1]) -> Any:
    """Take a result out of its envelope. Whatever is malformed raises ValueError."""
    document.take("format", str, FORMAT)
    if (version := document.take("version", int, *VERSIONS)) > latest:
        raise ValueError(f"a bundle of version {latest} holds a certificate of version {version}")
    stated, evidence = (document.take(name, dict) for name in ("claim", "witness"))
    claim, witness = Fields(stated), Fields(evidence)
    digest, notes = document.take("problem_sha256", str), document.take("notes", dict)
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise ValueError("problem_sha256 is not 64 hexadecimal digits")
    by_kind = {kind: question for question in questions for kind in question.kinds}
    question = by_kind[kind := claim.take("kind", str, *by_kind)]
    if version == 1 and evidence.get("kind") in question.later_witnesses:
        raise ValueError(f"a witness of the kind {evidence['kind']!r} needs version 2")
    classes = _classes(claim.take("classes", list), notes.pop("class_types", None))
    parts = question.decode(kind, classes, claim, witness, notes)
    for fields in (document, claim, witness):
        fields.finish()
    return question.result(Proof(*parts, digest, json.dumps(notes)))


def _classes(names: Sequence[Any], types: Any) -> tuple[Label, ...]:
    if not all(name is None or type(name) is str for name in names):
        raise ValueError("the classes must be labels")
    labels: list[Label] = list(names)
    for k, name in enumerate(names):
        # Notes are unchecked, so they may change a label's type but never its name.
        with contextlib.suppress(LookupError, TypeError, ValueError, ArithmeticError):
            if name is not None and label_name(typed := _LABEL_TYPES[types[k]](name)) == name:
                labels[k] = typed
    return tuple(labels)
