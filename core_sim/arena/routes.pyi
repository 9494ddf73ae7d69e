# Only other kernels call this one: see routes.pxd.
