"""Measures weft beside OpenSM on simulated fat-trees. scripts/bench starts it."""
