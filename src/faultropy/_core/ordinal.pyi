"""Used through ordinal.pxd alone."""
