"""Encoding of whatever holds messages: with their codes for the grader, in words for users."""

import importlib
import pkgutil
from functools import cache
from typing import Any, TypeVar

import msgspec

from grader.core import wording
from grader.core.phrase import Message, from_stored, to_stored

Value = TypeVar("Value")


def _encode_message(value: object) -> object:
    if isinstance(value, Message):
        return to_stored(value)
    raise NotImplementedError(type(value))


def _decode_message(kind: type, stored: Any) -> Message:
    _import_catalogues()
    return from_stored(stored)


@cache
def _import_catalogues() -> None:
    for module in pkgutil.iter_modules(wording.__path__):
        importlib.import_module(f"{wording.__name__}.{module.name}")


def to_msgpack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode_message)


def from_msgpack(data: bytes | bytearray, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_decode_message)


def to_json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_encode_message)


def from_json(data: bytes | str, kind: type[Value]) -> Value:
    return msgspec.json.decode(data, type=kind, dec_hook=_decode_message)


def to_worded_json(value: object) -> bytes:
    """JSON for users' scripts, in which each message is a plain string."""
    return msgspec.json.encode(value, enc_hook=str)
