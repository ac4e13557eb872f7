"""Used through sof_screen.pxd alone."""
