"""Both zips were written by release d96495f. Never make them again."""

import shutil
from pathlib import Path

import pytest
from support import exercise, job, mistaken_source, reference_source

from grader.authoring.release.keys import practice_keys
from grader.authoring.validation.validate import Scope, prove
from grader.checking.answer_key.format1 import with_coded_form
from grader.checking.answer_key.key import decode_key
from grader.checking.failure import Symptom, is_same_form
from grader.core.phrase import verbatim
from grader.core.wording.toolkit import Form, Kind
from grader.course.course import load_course
from grader.course.mistakes import load_catalogue
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).with_name(name), folder)
    return JudgePool(Settings(course_root=str(folder)))


def test_a_students_copy_names_mistakes_of_every_kind_of_symptom(tmp_path):
    catalogue = load_catalogue(exercise("ex03"))
    with unpacked("copy_d96495f.zip", tmp_path) as judges:
        key_file = load_course(tmp_path).exercise("ex03").practice_key
        key = decode_key(key_file.read_bytes(), key_file)
        assert key.format == 1
        assert judges.grade(job("ex03", reference_source("ex03"))).all_passed
        by_form = {
            str(symptom.form): label
            for label, symptoms in key.symptoms.items()
            for symptom in symptoms.values()
            if symptom
        }
        assert len(by_form) > 5
        for known in catalogue.variants:
            if known.label in by_form.values():
                source = known.variant.apply(reference_source("ex03"))
                record = judges.grade(job("ex03", source, search=False))
                assert [mistake.id for mistake in record.mistakes] == [known.mistake.id]
        record = judges.grade(job("ex03", mistaken_source("ex03", "wrong-sign")))
        assert [mistake.id for mistake in record.mistakes] == ["wrong-sign"]


def test_a_course_still_validates_and_gets_a_key(tmp_path):
    with unpacked("course_d96495f.zip", tmp_path) as judges:
        exercises = load_course(tmp_path).exercises
        [proof] = prove(exercises, Scope(range(1)), judges)
        [(_, key)] = practice_keys(exercises, judges)
    assert not proof.problems and proof.caught_by
    assert decode_key(key, tmp_path).answers


@pytest.mark.parametrize(
    ("sentence", "form", "parameters", "other"),
    [
        (
            "the result should have shape (1, 1), but has ()",
            Form.SHAPE,
            {"expected": "(1, 1)", "actual": "()"},
            {"actual": "(1,)"},
        ),
        (
            "each entry of `losses` should be a number, but is None",
            Form.NOT_A_NUMBER,
            {"kind": Kind.NONE()},
            {"kind": Kind.OTHER(name="list")},
        ),
    ],
)
def test_forms_are_compared_whatever_their_wording(monkeypatch, sentence, form, parameters, other):
    known = with_coded_form(Symptom(form=verbatim(sentence))).form
    monkeypatch.setattr(form, "template", "in another language")
    assert is_same_form(form(what="it", **parameters), known)
    assert not is_same_form(form(what="it", **parameters | other), known)
