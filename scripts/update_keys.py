"""Remakes the practice keys that the built-in course carries. Run it after editing an exercise."""

import os

from grader.authoring.release.keys import practice_keys, ready_made_file
from grader.course.course import builtin_root, load_course
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool

course = load_course(builtin_root())
with JudgePool(Settings(course_root=str(course.root)), os.cpu_count() or 1) as pool:
    for exercise, key in practice_keys(course.exercises, pool):
        path = ready_made_file(exercise)
        path.parent.mkdir(exist_ok=True)
        for outdated in path.parent.glob(f"{exercise.id}-*"):
            outdated.unlink()
        path.write_bytes(key)
        print(path.name)
