"""For `cimport` only: the functions are declared in capi.pxd."""
