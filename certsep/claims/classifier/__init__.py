"""The rows that a given classifier gets wrong, its margin, and the best margin beside it."""
