"""Used through matching.pxd alone."""
