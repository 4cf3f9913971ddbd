"""The schemas of course.yaml and exercise.yaml, and their reader."""

import ast
import keyword
import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import yaml
from msgspec import Meta, Struct, field

from grader.core.errors import UsageError
from grader.core.student_view import Feedback
from grader.course.assignments import Assignments
from grader.course.policy import Policy

Text = Annotated[str, Meta(min_length=1)]
Schema = TypeVar("Schema")


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """What one call into a submission may use."""

    cpu_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 5.0
    memory_mb: Annotated[int, Meta(ge=64)] = 1024
    output_kb: Annotated[int, Meta(ge=1, le=256)] = 4
    disk_mb: Annotated[int, Meta(ge=1)] = 256

    @property
    def wall_seconds(self) -> float:
        """The backstop for code that waits. It is generous, since machines get busy."""
        return 3 * self.cpu_seconds + 2


class Forbidden(Struct, frozen=True, forbid_unknown_fields=True):
    """Library names that would do the exercise for the student."""

    names: Annotated[tuple[Text, ...], Meta(min_length=1)]  # dotted, with * as a wildcard
    reason: Text
    allowed: tuple[Text, ...] = field(default=(), name="except")
    functions: tuple[Text, ...] = field(default=(), name="in")  # empty means all of them


class ManualItem(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that a person marks, such as a written answer."""

    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]
    title: Text
    points: Annotated[float, Meta(ge=0, le=1_000_000)]


class ExerciseManifest(Struct, frozen=True, forbid_unknown_fields=True):
    title: Text
    # Signatures live here because students edit the stub in place.
    required: Annotated[tuple[Text, ...], Meta(min_length=1)]
    limits: Limits = Limits()
    forbidden: tuple[Forbidden, ...] = ()
    packages: tuple[Text, ...] = ()
    hints: tuple[Text, ...] = ()
    manual: tuple[ManualItem, ...] = ()
    stub_passes: tuple[Text, ...] = ()  # names of the checks that the untouched stub may pass

    def __post_init__(self) -> None:
        ids = [item.id for item in self.manual]
        for id in ids:
            if ids.count(id) > 1:
                raise ValueError(f"key `manual`: the id `{id}` is given twice")


class CourseManifest(Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal[1]
    title: Text
    policy: Policy | None = None
    assignments: Assignments | None = None
    feedback: Feedback | None = None  # how much of a finding students see


class Signature(Struct, frozen=True):
    """A function, class or variable that the student must define."""

    name: str
    text: str
    parameters: tuple[str, ...]
    defaults: int  # how many of the last parameters have a default
    is_variable: bool = False  # it was written without brackets


def bare_manifest(title: str, feedback: Feedback | None = None) -> str:
    """The text of a course.yaml without the policy, which may name students."""
    keys = {"format": 1, "title": title}
    if feedback:
        keys["feedback"] = feedback
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False)


def parse_signature(text: str) -> Signature:
    """Read `name(a, b=1)` or `name`. Raises SyntaxError for anything else."""
    if text.isidentifier() and not keyword.iskeyword(text):
        return Signature(text, text, (), 0, is_variable=True)
    match ast.parse(f"def {text}: pass").body:
        case [ast.FunctionDef(name=name, args=args)]:
            parameters = tuple(arg.arg for arg in args.posonlyargs + args.args)
            return Signature(name, text, parameters, len(args.defaults))
    raise SyntaxError(text)


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML would silently keep the last of two equal keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"key `{key.value}` is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
            # A student's id such as 0123 is no octal number, and the policy reads its own dates.
            for scalar, kinds in ((key, ("int", "float", "bool", "null")), (value, ("timestamp",))):
                if scalar.tag.endswith(kinds):
                    scalar.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


@lru_cache(32)
def _parse(content: bytes) -> Any:
    return yaml.load(content, _UniqueKeyLoader)


def read_manifest(path: Path, schema: type[Schema]) -> Schema:
    try:
        data = _parse(path.read_bytes())
        return msgspec.convert({} if data is None else data, schema, strict=False)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not UTF-8 text ({str(error).splitlines()[0]})") from error
    except msgspec.ValidationError as error:
        problem = re.sub(r"^Object (contains )?", "", str(error)).replace(" field ", " key ")
        problem, _, key = problem.partition(" - at `$.")
        raise UsageError(f"{path}: {f'key `{key}: ' if key else ''}{problem}") from error
