"""Compile a kernel that another kernel calls only as far as LLVM's IR.

Left to itself, numba optimises every small function on its own, makes machine code and two
wrappers for it, and does all that again for each constant that it is called with. None of it is
used, since the caller inlines the IR. This uses parts of numba that it does not promise to keep.
"""

import functools
import gc
import inspect
from collections.abc import Callable
from typing import Any

from numba.core import codegen, compiler, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate


class _OnlyIR(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout  # noqa: SLF001

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@global_compiler_lock  # type: ignore[untyped-decorator]
def _compiled(function: Callable[..., Any], arguments: tuple[Any, ...], options: Any) -> Any:
    flags, context = compiler.Flags(), cpu_target.target_context
    cpu_target.options.parse_as_flags(flags, options)
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    library = _OnlyIR(context.codegen(), function.__qualname__)
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, arguments, None, flags, {}, library
    )


def _type_of(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    parameters = inspect.signature(function)
    signatures: dict[tuple[Any, ...], Any] = {}

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: Any, keywords: Any) -> Any:
            bound = parameters.bind(*given, **keywords)
            arguments = tuple(map(types.unliteral, bound.args))
            if arguments not in signatures:
                result = _compiled(function, arguments, options)
                result.target_context.insert_user_function(
                    function, result.fndesc, [result.library]
                )
                signatures[arguments] = result.signature.replace(pysig=parameters)
            return signatures[arguments]

    return types.Function(Call)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """Called from Python, it is an ordinary compiled function."""

    def compile(self, signature: Any) -> Any:
        """The garbage collector would spend a tenth of the time on the compiler's many objects."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()

    @functools.cached_property
    def _numba_type_(self) -> Any:
        function = self.py_func
        if function.__defaults__ or function.__name__ in function.__code__.co_names:
            return types.Dispatcher(self)  # numba's own calls know about defaults and recursion
        return _type_of(function, self.targetoptions)
