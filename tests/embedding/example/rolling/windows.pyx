# cython: language_level=3, boundscheck=False, wraparound=False, freethreading_compatible=True

from libc.math cimport INFINITY

from faultropy cimport capi

import numpy as np


def classify(const double[::1] signal, Py_ssize_t window, const double[:, :, ::1] prototypes):
    """Give each window its multiscale permutation entropy's class, or -1 if it has no entropy.

    `prototypes` is indexed by class, prototype and scale.
    """
    if window < 1:
        raise ValueError("a window needs samples")
    cdef Py_ssize_t i, label, count = prototypes.shape[1], scales = prototypes.shape[2]
    cdef Py_ssize_t[::1] labels = np.full(signal.shape[0] // window, -1, np.intp)
    cdef double[::1] features = np.empty(scales)
    cdef double score, best
    with nogil:
        for i in range(labels.shape[0]):
            if capi.multiscale_permutation_entropy(
                &signal[i * window], window, 4, 1, True, capi.COARSE, scales, &features[0]
            ) != capi.OK:
                continue
            best = -INFINITY
            for label in range(prototypes.shape[0]):
                score = capi.prototype_score(&features[0], &prototypes[label, 0, 0], count, scales, 1)
                if score > best:
                    best, labels[i] = score, label
    return np.asarray(labels)
