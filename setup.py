"""Builds the Cython kernels. Everything else about the package is in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-adds would make an episode depend on the processor.
FLAGS = ["-O3", "-g0", "-fno-math-errno", "-ffp-contract=off"]
kernels = Extension("*", ["core_sim/kernels/*.pyx"], extra_compile_args=FLAGS)

setup(
    ext_modules=cythonize([kernels], build_dir="build", language_level=3),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
