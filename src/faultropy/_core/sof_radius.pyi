"""Used through sof_radius.pxd alone."""
