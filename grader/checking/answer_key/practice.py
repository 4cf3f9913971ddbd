"""The practice key: the file that stands in for solutions/ in a student's copy of a course."""

from grader.checking.answer_key.key import AnswerKey, ShippedMistake, decode_key
from grader.core.errors import UsageError
from grader.core.wording.checking import Key
from grader.course.exercise import Exercise
from grader.course.mistakes import Catalogue, KnownVariant, Mistake, Variant
from grader.course.receipt import digest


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
    """Digests of the files that a key is made for, by their path within the exercise."""
    files = exercise.data_files()
    if exercise.public_checks.is_file():
        files[exercise.public_checks.name] = exercise.public_checks.read_bytes()
    return {name: digest(content) for name, content in files.items()}


def read_practice_key(exercise: Exercise) -> AnswerKey:
    """Raises UsageError unless the key is whole, and fits the checks and data beside it."""
    key = _read(exercise)
    present = key_inputs(exercise)
    for name, made_for in key.made_for.items():
        path = str(exercise.folder / name)
        if name not in present:
            raise UsageError(Key.INPUT_MISSING(path=path))
        if present[name] != made_for:
            raise UsageError(Key.INPUT_EDITED(path=path))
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
