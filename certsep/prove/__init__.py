"""The ladder that finds certificates, and the fast verifier that each must pass."""
