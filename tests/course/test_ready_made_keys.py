from support import ROOT

from grader.authoring.release.keys import ready_made_file
from grader.course.course import load_course


def test_every_exercise_has_a_current_key():
    wanted = {ready_made_file(exercise) for exercise in load_course(ROOT).exercises}
    assert set((ROOT / "solutions/keys").iterdir()) == wanted, "run scripts/update_keys.py"
