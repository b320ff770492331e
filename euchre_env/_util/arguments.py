"""Arguments checked by their annotations: what is clear is converted, and the rest is named."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast, get_type_hints, overload

from pydantic import BeforeValidator, ConfigDict, Strict, TypeAdapter, ValidationError

from .errors import ConfigError

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = TypeVar("Kind")
# Python takes any text for true, "no" included.
Flag = Annotated[bool, Strict(), BeforeValidator(lambda x: x if isinstance(x, str) else bool(x))]


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


@overload
def converted(name: str, kind: type[Kind], value: Any) -> Kind: ...
@overload
def converted(name: str, kind: Any, value: Any) -> Any: ...
def converted(name: str, kind: Any, value: Any) -> Any:
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Input ")
        raise ConfigError(f"{name} is {value!r:.60}, but {problem}") from None


def checked(*names: str) -> Callable[[Function], Function]:
    """Convert these arguments of a function to their annotated types."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        hints = functools.cache(lambda: get_type_hints(function, include_extras=True))

        @functools.wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            given = signature.bind(*arguments, **options)
            for name in given.arguments.keys() & names:
                given.arguments[name] = converted(name, hints()[name], given.arguments[name])
            return function(*given.args, **given.kwargs)

        return cast(Function, call)

    return decorate
