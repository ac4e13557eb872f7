"""Used through boxes.pxd alone."""
