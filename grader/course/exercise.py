"""One exercise: its manifest and where its files are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.core.errors import UsageError
from grader.course.manifest import ExerciseManifest, Signature, parse_signature, read_manifest

MANIFEST = "exercise.yaml"
PRACTICE_KEY = "practice.key"


@dataclass(frozen=True)
class Exercise:
    folder: Path  # <course>/exercises/ex03_batched_training

    @cached_property
    def id(self) -> str:
        """The folder's name up to its first underscore, or all of it if the checks are named so."""
        name = self.folder.name
        if (self.folder / f"test_{name}.py").is_file():
            return name
        return name.partition("_")[0]

    @cached_property
    def course_root(self) -> Path:
        return self.folder.parent.parent

    @cached_property
    def solution_folder(self) -> Path:
        return self.course_root / "solutions" / self.folder.name

    @cached_property
    def task(self) -> Path:
        return self.folder / "README.md"

    @cached_property
    def stub(self) -> Path:
        return self.folder / f"{self.id}.py"

    @cached_property
    def public_checks(self) -> Path:
        return self.folder / f"test_{self.id}.py"

    @cached_property
    def practice_key(self) -> Path:
        return self.folder / PRACTICE_KEY

    @cached_property
    def is_handout(self) -> bool:
        """Whether this is a student's copy, in which the practice key replaces the solutions."""
        return not self.solution_folder.is_dir()

    @cached_property
    def provided(self) -> Path:
        return self.folder / "provided"

    @cached_property
    def reference(self) -> Path:
        """A script, or else a notebook. Read it with `reference_source`."""
        script = self.solution_folder / f"{self.id}.py"
        notebook = script.with_suffix(".ipynb")
        return notebook if notebook.is_file() and not script.is_file() else script

    @cached_property
    def hidden_checks(self) -> Path:
        return self.solution_folder / f"test_{self.id}_hidden.py"

    @cached_property
    def mistakes(self) -> Path:
        return self.solution_folder / "mistakes.py"

    @property
    def alternatives(self) -> list[Path]:
        return sorted((self.solution_folder / "alternatives").glob("*.py"))

    @cached_property
    def manifest(self) -> ExerciseManifest:
        path = self.folder / MANIFEST
        manifest = read_manifest(path, ExerciseManifest)
        names = set()
        for index, text in enumerate(manifest.required):
            try:
                names.add(parse_signature(text).name)
            except SyntaxError:
                raise UsageError(
                    f"{path}: key `required[{index}]`: {text!r} is not a signature "
                    "such as `predict(x, weight, bias)`, or a variable's name"
                ) from None
        for index, rule in enumerate(manifest.forbidden):
            if unknown := sorted(set(rule.functions) - names):
                raise UsageError(
                    f"{path}: key `forbidden[{index}].in`: `{unknown[0]}` is not under `required`"
                )
        return manifest

    @cached_property
    def signatures(self) -> dict[str, Signature]:
        return {s.name: s for s in map(parse_signature, self.manifest.required)}


def is_content(name: str) -> bool:
    """False for a file or folder that an editor, Python or the system left behind."""
    leftovers = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")
    return not (name.startswith((".", "#")) or name.endswith("~") or name in leftovers)


def exercise_of_checks(path: Path) -> Exercise | None:
    """The exercise whose public or hidden checks are in this file, if there is one."""
    exercise = Exercise(path.parent.parent.parent / "exercises" / path.parent.name)
    is_checks = path in (exercise.public_checks, exercise.hidden_checks)
    return exercise if is_checks and (exercise.folder / MANIFEST).is_file() else None
