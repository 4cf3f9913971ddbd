"""Remakes the practice keys that the built-in course carries: all, or those of the given ids."""

import os
import sys

from grader.authoring.release.keys import new_practice_keys
from grader.checking.answer_key.store import ready_made_key
from grader.course.course import builtin_root, load_course
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

course = load_course(builtin_root())
exercises = [course.exercise(name) for name in sys.argv[1:]] or course.exercises
with JudgePool(Settings(course_root=str(course.root)), os.cpu_count() or 1) as pool:
    for exercise, key in new_practice_keys(exercises, pool):
        path = ready_made_key(exercise).path
        path.parent.mkdir(exist_ok=True)
        for outdated in path.parent.glob(f"{exercise.id}-*"):
            outdated.unlink()
        path.write_bytes(key)
        print(path.name)
