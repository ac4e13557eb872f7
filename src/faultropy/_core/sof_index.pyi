"""Used through sof_index.pxd alone."""
