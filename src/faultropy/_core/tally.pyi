"""Used through tally.pxd alone."""
