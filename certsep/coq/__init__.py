"""Proofs in Coq of the kernel and of the papers' theorems, and certificates as Coq files."""
