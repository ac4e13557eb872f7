"""Used through ranks.pxd alone."""
