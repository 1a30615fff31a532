"""How tdkit uses Numba: three decorators, and a disk cache that cannot go stale."""

from tdkit.compiler.decorators import inline, kernel, part

__all__ = ["inline", "kernel", "part"]
