"""What an answer key holds, and the one form in which it is stored."""

import gzip
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.checking.answer_key.format1 import with_coded_form
from grader.checking.failure import Symptom
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import UsageError
from grader.core.wording.checking import Key
from grader.worker.messages import Packed

FORMAT = 2
REFERENCE = ""  # its label among the variants


class Question(Struct, frozen=True, omit_defaults=True):
    """The arguments of a call: exactly, or so that another machine's rounding does not matter."""

    exact: bytes = b""  # a digest
    form: bytes = b""  # a digest of all but the numbers
    numbers: list[float] = []  # a sample


class Answer(Struct, frozen=True):
    question: Question
    value: Packed


Answers = dict[str, list[Answer]]  # by check and call


class ShippedMistake(Struct, frozen=True):
    """A mistake without the source of its variants."""

    id: str
    says: str
    raises: str | None
    variants: list[tuple[str, str, str | None]]  # label, function and `raises`


class _Versioned(Struct):
    format: int = FORMAT


class AnswerKey(_Versioned):
    """For one exercise, seed and device."""

    answers: Answers = {}
    symptoms: dict[str, dict[str, Symptom | None]] = {}  # by variant and check; None is a pass
    data_methods: dict[str, list[str]] = {}  # by check: see handle_guard.py
    traces: dict[str, bytes] = {}  # by check: digests of the right answers' intermediate values

    # A practice key also has these, since it stands in for the whole of solutions/.
    seed: int = 0
    made_for: dict[str, str] = {}  # digests of the files that the public checks rest on
    has_hidden: bool = False
    device_answers: Answers = {}  # from the simulated device, which stands for every accelerator
    mistakes: list[ShippedMistake] = []

    def add_from(self, other: "AnswerKey") -> None:
        """Take over the entries that this key lacks."""
        self.answers = other.answers | self.answers
        self.data_methods = other.data_methods | self.data_methods
        self.traces = other.traces | self.traces
        for label, symptoms in other.symptoms.items():
            self.symptoms[label] = symptoms | self.symptoms.get(label, {})


def encode_key(key: AnswerKey, *, compress: bool = True) -> bytes:
    """Even without compression, gzip's checksum tells a damaged key from a whole one."""
    return gzip.compress(to_msgpack(key), compresslevel=9 if compress else 0, mtime=0)


def decode_key(content: bytes, path: Path) -> AnswerKey:
    """Raises UsageError, which names `path`."""
    try:
        data = gzip.decompress(content)
        format = from_msgpack(data, _Versioned).format
        if format > FORMAT:
            raise UsageError(Key.TOO_NEW(path=str(path), format=format))
        key = from_msgpack(data, AnswerKey)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError):
        raise UsageError(Key.DAMAGED(path=str(path))) from None
    if format == 1:
        for symptoms in key.symptoms.values():
            for check, symptom in symptoms.items():
                symptoms[check] = symptom and with_coded_form(symptom)
    return key
