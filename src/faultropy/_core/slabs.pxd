from faultropy._core.census cimport Census, Share
from faultropy._core.threads cimport Team


cdef void test_slab(
    const Census* census, Team* team, Share* share, Py_ssize_t axis, Py_ssize_t number
) noexcept nogil
