"""Used through threads.pxd alone."""
