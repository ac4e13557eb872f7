"""Used through grid.pxd alone."""
