"""Used through schemes.pxd alone."""
