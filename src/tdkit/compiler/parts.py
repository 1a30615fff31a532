"""Parts: NamedTuples whose methods kernels can call. Unlike jitclasses, they cache on disk."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin

from tdkit.compiler.decorators import inline

Part = TypeVar("Part", bound=type)

_methods: dict[tuple[type, str], Callable[..., Any]] = {}


def part(cls: Part, defaults: Iterable[Callable[..., Any]] = ()) -> Part:
    """Let kernels call the methods of a NamedTuple, each inlined where it is called.

    A kernel is compiled for the classes of the parts that it is given, so swapping a part costs
    nothing at run time. A NamedTuple cannot inherit, so `defaults` are methods to add where the
    class has none of that name.
    """
    for method in defaults:
        if method.__name__ not in vars(cls):
            setattr(cls, method.__name__, method)
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            if not any(name == known for _, known in _methods):
                lower = lower_builtin((_call_method, name), types.VarArg(types.Any))
                lower(functools.partial(_call_method, name))
            _methods[cls, name] = inline(member)
    return cls


@infer_getattr
class _PartMethods(AttributeTemplate):  # type: ignore[misc]
    """Tells Numba that `part.method(...)` means `method(part, ...)`."""

    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        if (owner.instance_class, name) not in _methods:
            return None
        function = self.context.resolve_value_type(_methods[owner.instance_class, name])

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = _call_method, name

            def generic(self, arguments: Any, keywords: Any) -> Any:
                plain = [types.unliteral(argument) for argument in arguments]
                return function.get_call_type(self.context, (owner, *plain), keywords).as_method()

        return types.BoundFunction(Call, owner)


def _call_method(name: str, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    typing = context.typing_context
    function = typing.resolve_value_type(_methods[signature.args[0].instance_class, name])
    call = context.get_function(function, function.get_call_type(typing, signature.args, {}))
    context.add_linking_libs(getattr(call, "libs", ()))
    if len(arguments) < len(signature.args):  # Numba drops a receiver that is an empty tuple
        arguments = [context.get_constant_null(signature.args[0]), *arguments]
    return call(builder, arguments)
