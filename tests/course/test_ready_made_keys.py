"""The keys in solutions/keys/ hold what today's grader would put there.

Making them whole takes minutes. So the reference is run through every public check, and of the
known mistakes one is tried for each kind of symptom that a key holds.
"""

import msgspec
import pytest
from support import ROOT

from grader.checking.answer_key.key import REFERENCE, decode_key
from grader.checking.answer_key.questions import find_answer
from grader.checking.answer_key.store import ready_made_key
from grader.checking.failure import Symptom
from grader.checking.toolkit.values import is_close
from grader.core.phrase import verbatim
from grader.course.course import load_course
from grader.diagnosis.symptoms import likeness
from grader.judging.jobs import KeyJob
from grader.worker.wire import pack, unpack

EXERCISES = load_course(ROOT).exercises
ADVICE = "run scripts/update_keys.py"


def one_of_each_kind(key):
    """Pairs of a variant and a check. An earlier check is preferred, as it tends to be quicker."""
    chosen = {}
    for check in key.symptoms[REFERENCE]:
        for label, symptoms in key.symptoms.items():
            symptom = symptoms[check]
            if symptom and symptom != Symptom():
                form = verbatim(symptom.form)
                words = "".join(c for c in form if c.isalpha())
                form_kind = words if form.phrase is verbatim("").phrase else form.phrase
                raised = symptom.raised.partition(":")[0]
                kind = (form_kind, raised, symptom.named, symptom.tolerance, symptom.reused_graph)
                chosen.setdefault(kind, (label, check))
    return frozenset(chosen.values())


def differences(stored, fresh):
    for field in ("seed", "made_for", "has_hidden", "mistakes"):
        if getattr(stored, field) != getattr(fresh, field):
            yield field
    if stored.symptoms[REFERENCE] != fresh.symptoms[REFERENCE]:
        yield "the list of checks"
    if stored.traces.keys() != fresh.symptoms[REFERENCE].keys():  # too slow to make again
        yield "the checks that have traces"
    for call, answers in fresh.answers.items():
        for answer in answers:
            known = find_answer(stored.answers, call, answer.question)
            if not (known and is_same_answer(known.value, answer.value)):
                yield f"the answer to {call}"
    patterns = {
        label: raises or m.raises for m in stored.mistakes for label, _, raises in m.variants
    }
    for label, symptoms in fresh.symptoms.items():
        for check, seen in symptoms.items():
            known = stored.symptoms.get(label, {}).get(check)
            if seen == known or seen == Symptom():  # the latter was not run
                continue
            if not (seen and known and likeness(seen, known, patterns.get(label))):
                yield f"the symptom of {label} in {check}"


def is_same_answer(stored, fresh):
    """Long runs amplify another machine's rounding, hence the loose tolerance."""
    return stored == fresh or is_close(unpack(stored), unpack(fresh), rtol=1e-2)


def remade(pool, exercise, stored):
    job = KeyJob(exercise=exercise.folder.name, sample=one_of_each_kind(stored))
    [(_, content)] = pool.make_keys([(None, job)])
    return decode_key(content, exercise.practice_key)


def test_every_exercise_has_a_key_made_for_its_files():
    wanted = {ready_made_key(exercise).path for exercise in EXERCISES}
    assert set((ROOT / "solutions/keys").iterdir()) == wanted, ADVICE


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.id)
def test_the_key_holds_what_the_grader_finds_today(pool, exercise):
    stored = ready_made_key(exercise).read()
    assert not list(differences(stored, remade(pool, exercise, stored))), ADVICE


def test_a_stale_key_is_noticed(pool):
    exercise = load_course(ROOT).exercise("ex01")
    stale = ready_made_key(exercise).read()
    fresh = remade(pool, exercise, stale)
    call = next(iter(fresh.answers))
    stale.answers[call] = [msgspec.structs.replace(stale.answers[call][0], value=pack(7.5))]
    label, check = min(p for p in one_of_each_kind(stale) if stale.symptoms[p[0]][p[1]].form)
    reworded = msgspec.structs.replace(stale.symptoms[label][check], form=verbatim("other words"))
    stale.symptoms[label][check] = reworded
    found = set(differences(stale, fresh))
    assert found == {f"the answer to {call}", f"the symptom of {label} in {check}"}
