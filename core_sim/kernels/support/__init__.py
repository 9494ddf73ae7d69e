"""Arrays, lists, a heap and random draws for the other kernels."""
