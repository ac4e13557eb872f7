"""Used through fuzzy.pxd alone."""
