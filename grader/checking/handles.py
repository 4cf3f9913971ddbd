"""Stand-ins for objects that stay in a worker. Each use of one is a call, and gives back data."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from grader.worker.wire import Opaque

if TYPE_CHECKING:
    from grader.checking.conversation import Conversation

Base = TypeVar("Base")
# `isinstance` believes a handle about these only. It must never pass for data.
_CLAIMABLE = ("torch.nn.modules.", "torch.optim.", "torch.utils.data.")
_ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"]


@dataclass
class Origin:
    """Where a handle's object is, and how the check came by it."""

    conversation: "Conversation"
    names: frozenset[str]  # the required names that it came from
    classes: list[str]  # as the worker tells them: its class and their bases, as `module:name`
    label: str  # for feedback, as in `linear.forward`
    attribute: str = ""  # under which it was read from another object
    is_lost: bool = False  # its worker has ended


class Handle(Opaque):
    """Comparisons with data never reach the worker, where the answer's code would decide them."""

    __origin__: Origin

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # NumPy, pickle and pytest ask for these of anything
            raise AttributeError(name)
        return _use(self, "getattr", name)

    def __setattr__(self, name: str, value: object) -> None:
        _use(self, "setattr", name, value)

    def __delattr__(self, name: str) -> None:
        _use(self, "delattr", name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__origin__.conversation.operate(self, "call", [self, *args], kwargs)

    def __getitem__(self, key: object) -> Any:
        return _use(self, "getitem", key)

    def __setitem__(self, key: object, value: object) -> None:
        _use(self, "setitem", key, value)

    def __contains__(self, item: object) -> bool:
        return _use(self, "contains", item) is True

    def __len__(self) -> Any:
        return _use(self, "len")

    def __iter__(self) -> Any:
        iterator = _use(self, "iter")
        return iterator if isinstance(iterator, Handle) else iter(iterator)

    def __next__(self) -> Any:
        for item in _use(self, "next"):
            return item
        raise StopIteration

    def __neg__(self) -> Any:
        return _use(self, "neg")

    def __str__(self) -> Any:
        return _use(self, "str")

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        conversation = self.__origin__.conversation
        if isinstance(other, Handle) and other.__origin__.conversation is conversation:
            return _use(self, "eq", other) is True
        return isinstance(other, Opaque) and other.type_name == self.type_name

    def __hash__(self) -> int:
        return hash(self.type_name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(model, nn.Module)` work."""
        claimable = [name for name in self.__origin__.classes if name.startswith(_CLAIMABLE)]
        return library_class(claimable, object) or type(self)


def _use(handle: Handle, operation: str, *operands: object) -> Any:
    return handle.__origin__.conversation.operate(handle, operation, [handle, *operands], {})


def _operator(name: str, *, reflected: bool) -> Callable[[Handle, object], Any]:
    def method(self: Handle, other: object) -> Any:
        operands = [other, self] if reflected else [self, other]
        return self.__origin__.conversation.operate(self, name, operands, {})

    return method


for _name in _ARITHMETIC:
    setattr(Handle, f"__{_name}__", _operator(_name, reflected=False))
    setattr(Handle, f"__r{_name}__", _operator(_name, reflected=True))


def new_handle(type_name: str, origin: Origin) -> Handle:
    handle: Handle = object.__new__(_handle_class(type_name))
    vars(handle).update(type_name=type_name, __origin__=origin)
    return handle


@lru_cache(256)
def _handle_class(type_name: str) -> type[Handle]:
    """So that `type(model).__name__` is what a check expects."""
    return type(type_name, (Handle,), {})


def library_class(names: Iterable[str], base: type[Base]) -> type[Base] | None:
    """The first of `module:name` that is a subclass of `base`. Nothing is imported."""
    for full_name in names:
        module, _, name = full_name.partition(":")
        found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        if isinstance(found, type) and found.__module__ == module and issubclass(found, base):
            return found
    return None


class RequiredName(type):
    """The type of `student.f`.

    It is a class, since `isinstance`, `except` and `pytest.raises` take nothing else.
    """

    __call_it__: Callable[..., Any]
    __read_it__: Callable[[], Any]

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return cls.__call_it__(*args, **kwargs)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") or "__read_it__" not in vars(cls):
            raise AttributeError(name)
        return getattr(cls.__read_it__(), name)

    def __instancecheck__(cls, item: object) -> bool:
        if isinstance(item, Handle):
            return any(name.endswith(f":{cls.__name__}") for name in item.__origin__.classes)
        return super().__instancecheck__(item)

    def __repr__(cls) -> str:
        return cls.__name__


def required_name(name: str, call: Callable[..., Any], read: Callable[[], Any]) -> RequiredName:
    members = {"__call_it__": staticmethod(call), "__read_it__": staticmethod(read)}
    return RequiredName(name, (Exception,), members)
