"""The simulator's hot paths, in Cython. The grid and sensing are here, the rest in subpackages.

Python callers speak world metres and degrees, and every position they pass is checked. Inside, a
`cell` is a flat index into a grid with a border around it, so no walk can leave the array.
"""
