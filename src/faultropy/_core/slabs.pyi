"""Used through slabs.pxd alone."""
