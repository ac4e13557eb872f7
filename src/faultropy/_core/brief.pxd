from faultropy._core.census cimport Census

cdef enum:
    BRIEF = 256  # samples
    BRIEF_REACH = 32  # from a template's first sample to its last

cdef bint count_briefly(Census* census, const double* x, Py_ssize_t n, double tolerance) noexcept nogil
