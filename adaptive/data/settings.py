"""Validated settings: the decorator that every configurable part uses, and its value types."""

import dataclasses
import functools
import reprlib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, TypeVar, dataclass_transform

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from adaptive.data.errors import InputError, PluginError, suggestion
from adaptive.data.limits import MAX_HOURS, MAX_MONEY, MAX_VOTES, MAX_VOTES_PER_TASK

T = TypeVar("T")

# Strict, so that `true` is not read as 1 nor "0.5" as a number.
Number = Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=1e9)]
Positive = Annotated[float, Field(strict=True, ge=1e-9, le=1e9)]
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
OpenProbability = Annotated[float, Field(strict=True, ge=1e-9, le=1 - 1e-9)]
Count = Annotated[int, Field(strict=True, ge=1, le=MAX_VOTES)]
VoteCount = Annotated[int, Field(strict=True, ge=1, le=MAX_VOTES_PER_TASK)]
Money = Annotated[float, Field(strict=True, ge=0, le=MAX_MONEY)]
Price = Annotated[float, Field(strict=True, ge=1e-6, le=1e6)]
Hours = Annotated[float, Field(strict=True, ge=1e-6, le=MAX_HOURS)]
Flag = Annotated[bool, Field(strict=True)]


def _file_name(name: str) -> str:
    # In TOML, "data\truth.csv" holds a tab.
    if any(character < " " for character in name):
        raise ValueError(f"{name[:80]!r} holds a control character. Write a path with / for \\.")
    return name


FileName = Annotated[str, Field(min_length=1), AfterValidator(_file_name)]

# Pydantic's own words for these are Python's, and most settings are written in TOML.
_EXPECTED = {
    "tuple_type": "should be a list in square brackets",
    "dict_type": "should be a table",
    "int_type": "should be a whole number, without quotes, point or exponent",
    "float_type": "should be a number, without quotes or unit",
    "bool_type": "should be true or false, without quotes",
    "string_type": "should be text in quotes",
    "too_short": "should list at least {min_length}",
    "too_long": "should list at most {max_length}",
    "string_too_short": "should not be empty",
}
_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)


@dataclass_transform(kw_only_default=True)
def settings(cls: type[T]) -> type[T]:
    """Make the annotated attributes of a class its checked keyword arguments."""
    # A run uses few of the parts, so each one's validator is built when it is first needed.
    dataclass(cls, config=_CONFIG | ConfigDict(defer_build=True), kw_only=True)
    return cls


@dataclass_transform(kw_only_default=True)
def public_settings(cls: type[T]) -> type[T]:
    """`settings` that users make themselves: they take NumPy's values, and raise our own error."""
    dataclass(cls, config=_CONFIG, kw_only=True)
    check = cls.__init__

    @functools.wraps(check)
    def initialise(self: T, *positional: Any, **values: Any) -> None:
        try:
            check(self, *positional, **plain(values))
        except ValidationError as error:
            raise InputError(_explain(error, cls.__name__)) from error

    cls.__init__ = initialise  # type: ignore[method-assign, assignment]
    return cls


def plain(value: Any) -> Any:
    """Arrays, NumPy's numbers and paths as the values that a TOML file would give."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | range):
        return [plain(item) for item in value]
    if type(value) is tuple:
        return tuple(map(plain, value))
    if isinstance(value, PurePath):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def checked(kind: Any, given: Any, name: str, wanted: str) -> Any:
    """A caller's argument as the type `kind`, which pydantic checks and `wanted` puts in words.

    >>> checked(Probability, 2, "share", "a number from 0 to 1")
    Traceback (most recent call last):
    adaptive.data.errors.InputError: share must be a number from 0 to 1, not 2.
    """
    try:
        return _adapter(kind).validate_python(given.tolist() if hasattr(given, "tolist") else given)
    except ValidationError as error:
        culprit = reprlib.repr(error.errors()[0]["input"])
        raise InputError(f"{name} must be {wanted}, not {culprit}.") from None


@functools.lru_cache(maxsize=256)
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=_CONFIG)


def build(cls: type[T], values: Any, where: str) -> T:
    """`cls(**values)`, with failures that name the key under `where` and the fix."""
    prefix = f"{where}." if where else ""
    if not isinstance(values, Mapping):
        raise InputError(f"{where}: expected a table of settings, not {values!r}.")
    if dataclasses.is_dataclass(cls):
        known = [field.name for field in dataclasses.fields(cls)]
        for key in values:
            if key not in known:
                raise InputError(f"{prefix}{key}: unknown key. {suggestion(key, known)}")
    try:
        return cls(**values)
    except ValidationError as error:
        raise InputError(_explain(error, where)) from None
    except InputError as error:
        if isinstance(error.__cause__, ValidationError):
            raise InputError(_explain(error.__cause__, where)) from None
        raise InputError(f"{where}: {error}") from None
    except Exception as error:
        raise PluginError(f"{where}: {cls.__name__} could not be made: {error}") from error


def _explain(error: ValidationError, where: str) -> str:
    first = error.errors()[0]
    path = ".".join(str(part) for part in (where, *first["loc"]) if part not in ("", "[key]"))
    if first["type"] == "value_error":
        return f"{path}: {first['ctx']['error']}"
    if first["type"].startswith("missing"):
        return f"{path}: this key is needed."
    message = _EXPECTED.get(first["type"], "").format(**first.get("ctx", {}))
    message = message or first["msg"].removeprefix("Input ")
    return f"{path}: {message[0].lower()}{message[1:]}, but is {repr(first['input'])[:80]}."


def values_of(part: Any) -> Any:
    """A part's settings as plain data, for the log."""
    if dataclasses.is_dataclass(part) and not isinstance(part, type):
        return {f.name: values_of(getattr(part, f.name)) for f in dataclasses.fields(part)}
    if isinstance(part, Mapping):
        return {str(key): values_of(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [values_of(value) for value in part]
    if part is None or isinstance(part, str | int | float):
        return part
    named = part if hasattr(part, "__qualname__") else type(part)
    return f"{named.__module__}:{named.__qualname__}"
