"""Used through brief.pxd alone."""
