"""Reading config.toml, with errors that name the file, the key and the likely fix."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.model.text import decode_file, one_line
from metaygn_daemon.store.home import Home

T = TypeVar("T")


def load_settings(home: Home) -> Settings:
    return load_toml(home.settings_file, Settings)


def load_toml(path: Path, shape: type[T]) -> T:
    """A missing file counts as an empty one."""
    try:
        table = tomllib.loads(decode_file(path.read_bytes(), path))
    except (FileNotFoundError, NotADirectoryError):
        table = {}
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}. Make it a readable file, or remove it.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    except (ValueError, RecursionError):
        raise BadInputError(f"{path} has a number that is too long, or is nested too deeply.") from None
    try:
        _check(table, inspect.type_info(shape), "")
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise BadInputError(f"{path}: {_reworded(str(error))}") from None


def _check(value: Any, shape: inspect.Type, key: str) -> None:
    """Find the misspellings first, since msgspec cannot say what was probably meant."""
    match shape, value:
        case inspect.StructType(fields=fields), dict():
            shapes = {field.encode_name: field.type for field in fields}
            for name, item in value.items():
                inner = f"{key}.{name}".lstrip(".")
                if name not in shapes:
                    raise _misspelt(f"unknown key `{one_line(inner, 80)}`", name, _keys(shape, key))
                _check(item, shapes[name], inner)
        case inspect.DictType(value_type=item_shape), dict():
            for name, item in value.items():
                _check(item, item_shape, f"{key}.{name}")
        case inspect.VarTupleType(item_type=item_shape) | inspect.ListType(item_type=item_shape), list():
            for item in value:
                _check(item, item_shape, key)
        case _, str() if (choices := _choices(shape)) and value not in choices:
            raise _misspelt(f'`{key}` cannot be "{one_line(value, 80)}"', value, choices)
        case inspect.BoolType(), str():
            raise msgspec.ValidationError(f"`{key}` must be true or false, without quotes.")


def _choices(shape: inspect.Type) -> list[str]:
    if isinstance(shape, inspect.EnumType):
        return [str(member.value) for member in shape.cls]
    return [str(value) for value in shape.values] if isinstance(shape, inspect.LiteralType) else []


def _keys(shape: inspect.Type, prefix: str) -> Iterable[str]:
    """Nested keys too, for a key that was written outside its table."""
    for field in shape.fields if isinstance(shape, inspect.StructType) else ():
        key = f"{prefix}.{field.encode_name}".lstrip(".")
        yield key
        yield from _keys(field.type, key)


def _misspelt(problem: str, written: str, valid: Iterable[str]) -> msgspec.ValidationError:
    from rapidfuzz import fuzz  # only a mistake pays for this import

    nearest = max(valid, key=lambda key: fuzz.ratio(written.lower(), key.rpartition(".")[2]))
    return msgspec.ValidationError(f"{problem}. Did you mean `{nearest}`?")


def _reworded(message: str) -> str:
    problem, _, key = message.rpartition(" - at `$.")
    if problem:
        return f"`{key}: {problem[0].lower()}{problem[1:]}."
    return message
