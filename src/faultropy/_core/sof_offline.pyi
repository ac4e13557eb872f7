"""Used through sof_offline.pxd alone."""
