"""Validation, axis handling and documentation over the entropy kernels."""
