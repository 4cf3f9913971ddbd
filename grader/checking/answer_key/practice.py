"""The practice key: the file that stands in for solutions/ in a student's copy of a course."""

import os
from pathlib import Path

from grader.checking.answer_key.key import FORMAT, AnswerKey, ShippedMistake, decode_key
from grader.core.errors import UsageError
from grader.core.wording.checking import Key
from grader.course.exercise import Exercise
from grader.course.files import graded_files
from grader.course.fingerprint import file_digest
from grader.course.mistakes import Catalogue, KnownVariant, Mistake, Variant
from grader.course.receipt import digest

_LARGE_BYTES = 4 << 20  # the digest of a larger file is remembered between runs


def without_sources(catalogue: Catalogue) -> list[ShippedMistake]:
    shipped = []
    for mistake in catalogue.mistakes:
        own = [known for known in catalogue.variants if known.mistake is mistake]
        variants = [(known.label, known.variant.function, known.variant.raises) for known in own]
        shipped.append(ShippedMistake(mistake.id, mistake.says, mistake.raises, variants))
    return shipped


def catalogue_of(key: AnswerKey) -> Catalogue:
    mistakes, variants = [], []
    for shipped in key.mistakes:
        own = {label: Variant(name, "", raises) for label, name, raises in shipped.variants}
        mistake = Mistake(shipped.id, *own.values(), says=shipped.says, raises=shipped.raises)
        mistakes.append(mistake)
        variants += [KnownVariant(label, mistake, variant) for label, variant in own.items()]
    return Catalogue(tuple(mistakes), tuple(variants))


def key_inputs(exercise: Exercise) -> dict[str, str]:
    """Digests of the files that a key is made for, by their path from the exercise's folder."""
    public = exercise.folder.parent
    supplied = (exercise.folder / "data", exercise.provided)
    inputs = {}
    for path in graded_files(exercise):
        is_supplied = any(map(path.is_relative_to, supplied))
        if path.is_relative_to(public) and (is_supplied or path.suffix == ".py"):
            inputs[Path(os.path.relpath(path, exercise.folder)).as_posix()] = _digest(path, FORMAT)
    return inputs


def _digest(path: Path, format: int) -> str:
    if format > 1 and path.stat().st_size > _LARGE_BYTES:
        return file_digest(path).hex()
    return digest(path.read_bytes())


def read_practice_key(exercise: Exercise) -> AnswerKey:
    """Raises UsageError unless the key is whole, and fits the checks and data beside it."""
    key = _read(exercise)
    for name, made_for in key.made_for.items():
        path = Path(os.path.normpath(exercise.folder / name))
        if not path.is_file():
            raise UsageError(Key.INPUT_MISSING(path=str(path)))
        try:
            present = _digest(path, key.format)
        except OSError as error:
            raise UsageError(Key.UNREADABLE(path=str(path), reason=str(error.strerror))) from error
        if present != made_for:
            raise UsageError(Key.INPUT_EDITED(path=str(path)))
    return key


def _read(exercise: Exercise) -> AnswerKey:
    path = exercise.practice_key
    try:
        return decode_key(path.read_bytes(), path)
    except FileNotFoundError:
        solutions = str(exercise.solution_folder)
        raise UsageError(Key.MISSING(path=str(path), solutions=solutions)) from None
    except OSError as error:
        raise UsageError(Key.UNREADABLE(path=str(path), reason=str(error.strerror))) from error


def has_hidden_checks(exercise: Exercise) -> bool:
    if exercise.is_handout:
        return _read(exercise).has_hidden
    return exercise.hidden_checks.is_file()
