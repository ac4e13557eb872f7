"""An example of a package that calls faultropy's kernels from Cython."""
