"""The model that is learned from labelled recordings."""
