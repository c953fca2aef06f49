"""Saying that an answer is about a model's stored activations, and not its true features."""

from collections.abc import Mapping
from typing import Any

from certsep.network.recording import Activations

STORED = "stored_activations"
CAVEAT = (
    "This is proved about the stored floats of the activations, as they were computed, "
    "and not about the model in real arithmetic."
)


def notes_about(*tables: Any) -> dict[str, Any]:
    """Return the notes for a certificate about these tables."""
    return {STORED: True} if any(isinstance(each, Activations) for each in tables) else {}


def with_caveat(text: str, notes: Mapping[str, Any]) -> str:
    """End an answer with the caveat, if its notes call for it."""
    return f"{text}\n{CAVEAT}" if notes.get(STORED) else text
