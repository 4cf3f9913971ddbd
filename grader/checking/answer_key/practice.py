"""The practice key: the file that stands in for solutions/ in a student's copy of a course."""

import gzip
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.checking.failure import Symptom
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.course.mistakes import Catalogue, KnownVariant, Mistake, Variant
from grader.course.receipt import digest
from grader.worker.messages import Packed

FORMAT = 1
RESTORE = "Run `grade init` on this folder again, or fetch it again from your instructor."


class Question(Struct, frozen=True):
    """The arguments of a call, in a form that survives other rounding on another machine."""

    form: bytes  # a digest of all but the numbers
    numbers: list[float]  # a sample


class ShippedAnswer(Struct, frozen=True):
    question: Question
    value: Packed


class ShippedMistake(Struct, frozen=True):
    """A mistake without the source of its variants."""

    id: str
    says: str
    raises: str | None
    variants: list[tuple[str, str, str | None]]  # label, function and `raises`


Answers = dict[str, list[ShippedAnswer]]  # by check and call


class _Versioned(Struct, frozen=True):
    format: int


class PracticeKey(_Versioned, frozen=True):
    seed: int
    made_for: dict[str, str]  # digests of the public checks and the data files
    has_hidden: bool
    answers: Answers
    device_answers: Answers  # from the simulated device, which stands for every accelerator
    symptoms: dict[str, dict[str, Symptom | None]]  # as in the answer key
    mistakes: list[ShippedMistake]

    def encode(self) -> bytes:
        return gzip.compress(to_msgpack(self), mtime=0)

    def catalogue(self) -> Catalogue:
        mistakes, variants = [], []
        for shipped in self.mistakes:
            own = {label: Variant(name, "", raises) for label, name, raises in shipped.variants}
            mistake = Mistake(shipped.id, *own.values(), says=shipped.says, raises=shipped.raises)
            mistakes.append(mistake)
            variants += [KnownVariant(label, mistake, variant) for label, variant in own.items()]
        return Catalogue(tuple(mistakes), tuple(variants))


def without_sources(catalogue: Catalogue) -> list[ShippedMistake]:
    return [
        ShippedMistake(
            mistake.id,
            mistake.says,
            mistake.raises,
            [
                (known.label, known.variant.function, known.variant.raises)
                for known in catalogue.variants
                if known.mistake is mistake
            ],
        )
        for mistake in catalogue.mistakes
    ]


def key_inputs(exercise: Exercise) -> dict[str, str]:
    """Digests of the files that a key is made for, by their path within the exercise."""
    files = exercise.data_files()
    if exercise.public_checks.is_file():
        files[exercise.public_checks.name] = exercise.public_checks.read_bytes()
    return {name: digest(content) for name, content in files.items()}


def decode_key(content: bytes, path: Path) -> PracticeKey:
    try:
        data = gzip.decompress(content)
        if (found := msgspec.msgpack.decode(data, type=_Versioned).format) > FORMAT:
            raise UsageError(f"{path} has format {found}, which needs a newer torch-grader.")
        return from_msgpack(data, PracticeKey)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError):
        raise UsageError(f"{path} is damaged. {RESTORE}") from None


def read_practice_key(exercise: Exercise) -> PracticeKey:
    """Raises UsageError unless the key is whole, and fits the checks and data beside it."""
    path = exercise.practice_key
    try:
        key = decode_key(path.read_bytes(), path)
    except FileNotFoundError:
        raise UsageError(
            f"{path} is missing, and so is {exercise.solution_folder}. {RESTORE}"
        ) from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    present = key_inputs(exercise)
    for name, made_for in key.made_for.items():
        if name not in present:
            raise UsageError(f"{exercise.folder / name} is missing. {RESTORE}")
        if present[name] != made_for:
            raise UsageError(
                f"{exercise.folder / name} was edited, so the practice key does not fit it. "
                f"Undo the edit, or move the file away to get a fresh one. {RESTORE}"
            )
    return key


def has_hidden_checks(exercise: Exercise) -> bool:
    if exercise.is_handout:
        return read_practice_key(exercise).has_hidden
    return exercise.hidden_checks.is_file()
