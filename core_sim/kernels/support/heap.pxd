# An IntList as a binary heap, least first.

from libc.stdint cimport int64_t

from core_sim.kernels.support.ints cimport IntList, push


cdef inline int enqueue(IntList heap, int64_t entry) except -1 nogil:
    push(heap, entry)
    cdef Py_ssize_t hole = heap.size - 1
    while hole and heap.items[(hole - 1) >> 1] > entry:
        heap.items[hole] = heap.items[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap.items[hole] = entry
    return 0


cdef inline int64_t dequeue(IntList heap) noexcept nogil:
    heap.size -= 1
    cdef int64_t* items = heap.items
    cdef int64_t least = items[0], entry = items[heap.size]
    cdef Py_ssize_t hole = 0, child = 1
    while child < heap.size:
        child += items[child + 1] < items[child]
        if items[child] >= entry:
            break
        items[hole] = items[child]
        hole, child = child, 2 * child + 1
    items[hole] = entry
    return least
