"""Diagnosis with no labels, from the rate at which impacts repeat."""
