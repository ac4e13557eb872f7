"""Used through gauss.pxd alone."""
