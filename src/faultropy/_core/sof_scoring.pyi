"""Used through sof_scoring.pxd alone."""
