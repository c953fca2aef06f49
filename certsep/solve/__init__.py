"""Floating-point proposals. Nothing here is trusted, and no other package imports a solver."""
