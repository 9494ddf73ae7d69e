"""The simulator's hot paths, in Cython.

Python callers speak world metres and degrees, and every position they pass is checked. Inside, a
`cell` is a flat index into a grid with a one-cell wall around it, so no walk can leave the array.
"""
