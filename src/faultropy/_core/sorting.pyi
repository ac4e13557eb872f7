"""Used through sorting.pxd alone."""
