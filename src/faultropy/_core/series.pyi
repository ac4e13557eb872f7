"""Used through series.pxd alone."""
