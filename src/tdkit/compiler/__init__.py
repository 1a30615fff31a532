"""How tdkit uses Numba: typed decorators, and a disk cache that cannot go stale."""

from tdkit.compiler.decorators import brief_kernel, inline, kernel, lean_kernel
from tdkit.compiler.parts import part

__all__ = ["brief_kernel", "inline", "kernel", "lean_kernel", "part"]
