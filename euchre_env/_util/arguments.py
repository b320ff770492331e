"""Arguments checked by their annotations: what is clear is converted, and the rest is named."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast, overload

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Strict,
    TypeAdapter,
    ValidationError,
    validate_call,
)

from .errors import ConfigError

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = TypeVar("Kind")
# Python takes any text for true, "no" included.
Flag = Annotated[bool, Strict(), BeforeValidator(lambda x: x if isinstance(x, str) else bool(x))]
_CONFIG = ConfigDict(arbitrary_types_allowed=True)


def _refusal(name: object, value: Any, error: ValidationError) -> ConfigError:
    problem = error.errors()[0]["msg"].removeprefix("Input ")
    return ConfigError(f"{name} is {value!r:.60}, but {problem}")


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=_CONFIG)


@overload
def converted(name: str, kind: type[Kind], value: Any) -> Kind: ...
@overload
def converted(name: str, kind: Any, value: Any) -> Any: ...
def converted(name: str, kind: Any, value: Any) -> Any:
    """Convert a value to a type, or raise a `ConfigError` that names it."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise _refusal(name, value, error) from None


def checked(function: Function) -> Function:
    """Convert a function's arguments to their annotated types, except under `SkipValidation`."""

    # A stand-in with the same signature, so that the function's own errors pass through untouched.
    @functools.wraps(function)
    def echo(*arguments: Any, **options: Any) -> Any:
        return arguments, options

    validator = functools.cache(lambda: validate_call(config=_CONFIG)(echo))  # built on first use

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            arguments, options = validator()(*arguments, **options)
        except ValidationError as error:
            # This raises Python's usual TypeError for an argument that is missing or unknown.
            given = inspect.signature(function).bind(*arguments, **options).arguments
            place = error.errors()[0]["loc"][0]
            name = list(given)[place] if isinstance(place, int) else place
            raise _refusal(name, given[name], error) from None
        return function(*arguments, **options)

    return cast(Function, call)


def checked_index(name: str, index: int, count: int) -> int:
    """Turn an index into one from 0, or raise. A negative one counts from the end."""
    index = converted(name, int, index)
    if not -count <= index < count:
        known = f"they are numbered from 0 to {count - 1}" if count else "there are none"
        raise ConfigError(f"there is no {name} {index}: {known}")
    return index % count
