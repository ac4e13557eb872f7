from Cython.Build import cythonize
from setuptools import setup

setup(packages=["rolling"], ext_modules=cythonize("rolling/*.pyx"))
