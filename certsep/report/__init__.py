"""Results as text and as JSON. Nothing here solves or verifies."""
