"""Records to JSON values and back, led by their type annotations alone.

A file never says what to build: the annotation of the field that is being read does. An array stands in the JSON as
the name under which the caller keeps it.
"""

import dataclasses
import math
import types
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from pictree._attributes.record import Attributes
from pictree._features.record import Blobs, FeatureSettings, Projection
from pictree._naming.record import Semantics
from pictree._words.record import Tagger

# Records that other records name without importing them at run time.
_NAMED = {record.__name__: record for record in (Attributes, Blobs, FeatureSettings, Projection, Semantics, Tagger)}
_NOT_FINITE = [{"float": text} for text in ("nan", "inf", "-inf")]


class Mismatch(Exception):
    """A value is not of the kind that its place calls for."""


def encode(value: Any, kind: Any, keep: Callable[[np.ndarray], str], where: str = "contents") -> Any:
    """`value`, annotated as `kind`, as a JSON value. `keep` stores an array and returns its name."""
    origin, inner = get_origin(kind), get_args(kind)
    if isinstance(value, np.generic):
        value = value.item()
    if origin in (Union, types.UnionType):
        return _first(inner, value, lambda option: encode(value, option, keep, where), where)
    if kind is np.ndarray and isinstance(value, np.ndarray):
        return keep(value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, kind):
        return {name: encode(getattr(value, name), of, keep, f"{where}.{name}") for name, of in _fields(kind).items()}
    if origin in (list, tuple) and isinstance(value, list | tuple):
        if _is_text(value, kind):
            return list(value)
        return [encode(item, of, keep, where) for item, of in _items(value, kind, where)]
    if origin is dict and isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: encode(item, inner[1], keep, f"{where}.{key}") for key, item in value.items()}
    if kind is float and isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return _scalar(value, kind, where)


def decode(value: Any, kind: Any, fetch: Callable[[str, str], np.ndarray], where: str = "contents") -> Any:
    """The inverse of `encode`. `fetch` takes an array's name and its place. Missing fields take their defaults."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return _first(inner, value, lambda option: decode(value, option, fetch, where), where)
    if kind is np.ndarray and isinstance(value, str):
        return fetch(value, where)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = _fields(kind)
        found = {name: decode(value[name], fields[name], fetch, f"{where}.{name}") for name in fields if name in value}
        try:
            return kind(**found)
        except (TypeError, ValueError) as error:
            raise Mismatch(f"{where} is incomplete or invalid") from error
    if origin in (list, tuple) and isinstance(value, list):
        if _is_text(value, kind):
            return value
        return origin(decode(item, of, fetch, where) for item, of in _items(value, kind, where))
    if origin is dict and isinstance(value, dict):
        return {key: decode(item, inner[1], fetch, f"{where}.{key}") for key, item in value.items()}
    if kind is float and value in _NOT_FINITE:
        return float(value["float"])
    return _scalar(value, kind, where)


@cache
def _fields(record: Any) -> dict[str, Any]:
    hints = get_type_hints(record, localns=_NAMED)
    return {field.name: hints[field.name] for field in dataclasses.fields(record) if field.init}


def _first(options: tuple[Any, ...], value: Any, convert: Callable[[Any], Any], where: str) -> Any:
    """`convert` with the first of a union's `options` that fits."""
    if value is None:
        return _scalar(value, types.NoneType if types.NoneType in options else options[0], where)
    *earlier, last = (option for option in options if option is not types.NoneType)
    for option in earlier:
        try:
            return convert(option)
        except Mismatch:
            continue
    return convert(last)


def _is_text(items: Any, kind: Any) -> bool:
    """Whether these are strings, or lists of them, as `kind` asks: a short cut for the long per-picture lists."""
    if kind == list[str]:
        return set(map(type, items)) <= {str}
    if kind == list[list[str]]:
        return set(map(type, items)) <= {list} and {type(word) for row in items for word in row} <= {str}
    return False


def _items(items: Any, kind: Any, where: str) -> list[tuple[Any, Any]]:
    inner = get_args(kind)
    if get_origin(kind) is list or inner[-1] is Ellipsis:
        return [(item, inner[0]) for item in items]
    if len(items) != len(inner):
        raise Mismatch(f"{where} has {len(items)} items in place of {len(inner)}")
    return list(zip(items, inner, strict=True))


def _scalar(value: Any, kind: Any, where: str) -> Any:
    plain = type(value) is kind and kind in (bool, int, float, str, types.NoneType)
    if plain or (kind is float and type(value) is int) or (get_origin(kind) is Literal and value in get_args(kind)):
        return value
    raise Mismatch(f"{where} holds a value of the wrong kind ({type(value).__name__})")
