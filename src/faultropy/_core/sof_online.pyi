"""Used through sof_online.pxd alone."""
