from libc.stdint cimport int64_t, uint32_t, uint64_t

from faultropy._core.threads cimport Buffer, Team

cdef enum:
    TILE = 512

# Writes the codes of `count` windows from `start` on, at most TILE of them, each below the number of cells.
ctypedef void (*Encoder)(
    const void* context, Py_ssize_t start, Py_ssize_t count, uint64_t* codes
) noexcept nogil

cdef struct Patterns:
    Encoder encode
    const void* context
    double cells  # how many different patterns there can be
    Py_ssize_t windows
    Py_ssize_t siblings  # how many such series will be pooled
    const double* weights  # NULL to count every window once
    double gain  # multiplies the weights

# How often each pattern occurred. Start it zeroed.
cdef struct Tally:
    Py_ssize_t size  # cells in use; 0 while the tally is empty
    Py_ssize_t total
    int hash_shift  # 0 when a code is its own cell
    bint weighted, running
    int64_t sum_k_log_k  # in fixed point, kept up while `running`
    uint64_t* keys
    uint32_t* counts  # half as wide while `running`
    double* masses
    Buffer key_memory, cell_memory, slot_memory

cdef void add_patterns(Team* team, Tally* tally, const Patterns* patterns) noexcept nogil
cdef double shannon_entropy(Team* team, Tally* tally) noexcept nogil
cdef void release_tally(Tally* tally) noexcept nogil
