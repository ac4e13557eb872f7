"""Used through dispersion.pxd alone."""
