from faultropy._core.sof_index cimport Index
from faultropy._core.threads cimport Team


cdef void chain(Team* team, Index* index, Py_ssize_t start, Py_ssize_t* order) noexcept nogil
cdef void assign(
    Team* team, const Index* index, const double* rows, Py_ssize_t count, Py_ssize_t* owners
) noexcept nogil
cdef void densest_nearby(
    Team* team, const Index* index, const double* densities, double limit, double* highest
) noexcept nogil
