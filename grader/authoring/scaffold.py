"""Adds a small, complete exercise to a course, for its author to rewrite."""

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from string import Template

from grader.authoring.placing import exercise_name, place, verify_room
from grader.course.exercise import MANIFEST


def add_exercise(root: Path, given: str, commands: Collection[str] = ()) -> list[Path]:
    """Starts a course at `root` if there is none. Returns the files that it wrote."""
    name = exercise_name(given, commands)
    verify_room(root, name)
    public, private = f"exercises/{name.folder}", f"solutions/{name.folder}"
    templates = {
        f"{public}/README.md": "task",
        f"{public}/{MANIFEST}": "manifest",
        f"{public}/{name.id}.py": "stub",
        f"{public}/test_{name.id}.py": "public_checks",
        f"{private}/{name.id}.py": "reference",
        f"{private}/test_{name.id}_hidden.py": "hidden_checks",
        f"{private}/mistakes.py": "mistakes",
        f"{private}/alternatives/by_hand.py": "alternative",
    }
    contents = {}
    for path, template in templates.items():
        text = files("grader.authoring").joinpath("template", f"{template}.txt").read_text("utf-8")
        contents[path] = Template(text).substitute(id=name.id, title=name.title).encode()
    return place(root, contents)
