"""Moodle's offline grading worksheet."""

from grader.classroom.export.assignments import only_assignment, sum_of
from grader.classroom.export.sheet import Column, Request, Sheet, number_in
from grader.classroom.gradebook.ledger import Ledger
from grader.classroom.gradebook.model import MOODLE
from grader.classroom.sheets.roster import people_in
from grader.classroom.sheets.table import heading, read_table
from grader.classroom.sheets.worksheet import maximum_column, participant_column, participant_id
from grader.core.errors import UsageError


def read_moodle_sheet(ledger: Ledger, request: Request) -> Sheet:
    """In another language the headings differ, so the request names the one for the grade."""
    needed = {"identifier", "grade"}
    expected = "Identifier and Grade. In another language, name the grade's column with --column"
    if request.column:
        needed = {heading(request.column)}
        expected = f"the column {request.column}"
    path = request.sheet
    table = read_table(
        path, lambda row: len(row) > 1 and needed <= set(row), expected, request.encoding
    )
    if table.column("scale") is not None:
        raise UsageError(f"{path} is graded on a scale. Set the assignment's grade type to Point.")
    grade = table.column(request.column or "grade") or 0
    maximum = table.column("maximum grade")
    if maximum is None:
        maximum = grade + 1
        cells = [row[maximum] for row in table.rows if maximum < len(row)]
        is_beside = any(number_in(cell) for cell in cells)
        if not is_beside and maximum_column(table) != grade:  # the columns have been moved
            maximum = maximum_column(table) or maximum
    stated = [row[maximum].strip() if maximum < len(row) else "" for row in table.rows]
    # An assignment has one maximum, so it also holds for a row that has lost its own.
    shared = next(filter(None, stated), "")
    maxima = [cell or shared for cell in stated]
    participant = participant_column(table)
    # With neither names nor groups to go by, a group's number would pass for a participant's.
    if participant is None and not any(person.name for person in people_in(table)):
        raise UsageError(
            f"The participants' names and groups cannot be found in {path}. Download the "
            "worksheet again, and give it as Moodle wrote it."
        )
    ids = [participant_id(row[participant or 0]) for row in table.rows]
    if request.exercises:
        assignment = sum_of(request.exercises)
    else:  # Moodle puts the assignment's name into that of the file
        assignment = request.assignment or only_assignment(ledger, path.stem)
    # A participant's number already belongs to one assignment, so the column needs no id.
    return Sheet(MOODLE, table, ",", ids, [Column(grade, "", assignment, maxima)])
