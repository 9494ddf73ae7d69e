from libc.stdint cimport int64_t


cdef class IntList:
    cdef int64_t* items
    cdef Py_ssize_t size, capacity

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil
    cdef IntList copy(self)


cdef inline int push(IntList values, int64_t value) except -1 nogil:
    if values.size == values.capacity:
        values.reserve(values.size + 1)
    values.items[values.size] = value
    values.size += 1
    return 0
