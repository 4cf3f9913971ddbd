"""Reads the symptoms of a format 1 key, which gave the form of a wrong value as a sentence."""

import re

from msgspec.structs import replace

from grader.checking.failure import Symptom
from grader.core.phrase import Message, Phrase, verbatim
from grader.core.wording.toolkit import Form, Kind

# Each sentence of format 1, and its code today. Named groups become parameters; the others are not
# compared. What matches no row is an author's text, and stays as it is.
_FORMS: list[tuple[str, Phrase]] = [
    (r".* should be a plain number, but is still attached to a graph", Form.HAS_GRAPH),
    (r".* should be one number, but has shape (?P<shape>.*)", Form.NOT_ONE_NUMBER),
    (r".* should be a number, but is (?P<kind>.*)", Form.NOT_A_NUMBER),
    (r".* should be a list of numbers, but is (?P<kind>.*)", Form.NOT_NUMBERS),
    (r".* should hold \d+ values, but is (?P<kind>.*)", Form.NOT_PARTS),
    (r".* should hold \d+ values, but holds (?P<found>\d+)", Form.PART_COUNT),
    (r".* should be a dict, but is (?P<kind>.*)", Form.NOT_A_DICT),
    (r".* cannot be compared with (?P<kind>.*), which is not data", Form.NOT_DATA),
    (r".* should have the keys .*, but has (?P<actual>.*)", Form.KEYS),
    (r".* should have shape .*, but has (?P<actual>.*)", Form.SHAPE),
    (r".* should have dtype .*, but has (?P<actual>.*)", Form.DTYPE),
    (r".* should be on the device .*, but is on (?P<actual>.*)", Form.DEVICE),
    (r".* should be .*, but is (?P<actual>.*)", Form.OTHER),
    (r".* is cut off from the graph, so no gradient can flow through it", Form.CUT_OFF),
    (r"an argument changed", Form.ARGUMENT_CHANGED),
]
_KINDS: list[tuple[str, Phrase]] = [
    (r"None", Kind.NONE),
    (r"a tensor", Kind.TENSOR),
    (r"a NumPy array", Kind.ARRAY),
    (r"a string", Kind.STRING),
    (r"an int", Kind.INT),
    (r"a (?P<name>\w+)", Kind.OTHER),
]


def with_coded_form(symptom: Symptom) -> Symptom:
    return replace(symptom, form=_coded(symptom.form, _FORMS))


def _coded(text: str, table: list[tuple[str, Phrase]]) -> Message:
    for pattern, phrase in table:
        if match := re.fullmatch(pattern, text, re.DOTALL):
            # It keeps its old words, since it lacks some parameters of today's template.
            message = str.__new__(Message, text)
            message.phrase = phrase
            message.parameters = {k: _coded(v, _KINDS) for k, v in match.groupdict().items()}
            return message
    return verbatim(text)
