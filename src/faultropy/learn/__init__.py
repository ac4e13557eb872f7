"""Classifiers, reducers and the named pipelines."""
