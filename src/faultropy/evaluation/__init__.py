"""Leak-free comparisons of methods, and the papers' protocols."""
