"""One exercise: its manifest and where its files are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.course.manifest import ExerciseManifest, Signature, parse_signature, read_manifest
from grader.errors import UsageError

MANIFEST = "exercise.yaml"


@dataclass(frozen=True)
class Exercise:
    folder: Path  # <course>/exercises/ex03_batched_training

    @cached_property
    def id(self) -> str:
        return self.folder.name.partition("_")[0]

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
    def reference(self) -> Path:
        return self.solution_folder / f"{self.id}.py"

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
                    "such as `predict(x, weight, bias)`"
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


def exercise_of_checks(path: Path) -> Exercise | None:
    """The exercise whose public or hidden checks are in this file, if there is one."""
    exercise = Exercise(path.parent.parent.parent / "exercises" / path.parent.name)
    is_checks = path in (exercise.public_checks, exercise.hidden_checks)
    return exercise if is_checks and (exercise.folder / MANIFEST).is_file() else None
