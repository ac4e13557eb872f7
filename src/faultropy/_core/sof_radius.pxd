from faultropy._core.sof_index cimport Index
from faultropy._core.threads cimport Team


cdef double radius(
    Team* team, const Index* index, double mean_distance, Py_ssize_t granularity, double tie, double room
) noexcept nogil
