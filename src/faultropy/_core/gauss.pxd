from faultropy._core.threads cimport Team


cdef double sum_at_length_two(
    Team* team, const double* x, Py_ssize_t templates, Py_ssize_t delay, double unit, double gain
) noexcept nogil
cdef double sum_at_length_three(
    Team* team, const double* x, Py_ssize_t templates, Py_ssize_t delay, double unit, double gain
) noexcept nogil
