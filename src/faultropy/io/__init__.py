"""Recordings, manifests and the files that the library writes."""
