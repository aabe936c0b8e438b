"""Exact, fast bagging and blending on a C++ core."""

from bagblend import kernels
from bagblend._execution import build_info

__version__ = build_info()["version"]

__all__ = [
    "build_info",
    "kernels",
]
