"""One reader a file format. Each has `load(path, choose)`, which returns the chosen signals."""
