from support import ROOT

from grader.course.course import load_course
from grader.workspace.keys import ready_made_file


def test_every_exercise_has_a_current_key():
    wanted = {ready_made_file(exercise) for exercise in load_course(ROOT).exercises}
    assert set((ROOT / "solutions/keys").iterdir()) == wanted, "run scripts/update_keys.py"
