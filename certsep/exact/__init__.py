"""Rational numbers, matrices and linear solves. No other package imports flint."""
