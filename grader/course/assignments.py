"""Homeworks made of exercises: the `assignments` of course.yaml."""

from typing import Annotated

from msgspec import Meta

Weight = Annotated[float, Meta(gt=0, le=1_000_000)]
# Each exercise with its weight, or a list in which each counts with its own points.
Parts = Annotated[dict[str, Weight], Meta(min_length=1)] | Annotated[list[str], Meta(min_length=1)]
Assignments = dict[str, Parts]  # by the name that the platform's gradebook uses
