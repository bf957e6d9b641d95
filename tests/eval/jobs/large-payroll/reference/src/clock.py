import csv
from datetime import timedelta

from store import first, rate_on, status_of
from values import Refusal, parse_time, require, week_of

COLUMNS = ("employee", "start", "end")


def add_shift(db, employee, start, end):
    """Returns whether the shift is new."""
    shift = (employee, start, end)
    if first(db, "SELECT 1 FROM shifts WHERE employee = ? AND start = ? AND end = ?", *shift):
        return False
    began = parse_time(start)
    require(timedelta() < parse_time(end) - began <= timedelta(hours=16), "impossible length")
    require(rate_on(db, employee, began.date()), "unknown employee, or no rate")
    overlap = first(db, "SELECT start FROM shifts WHERE employee = ? AND end > ? AND start < ?", *shift)
    require(not overlap, f"overlaps the shift of {overlap}")
    require(status_of(db, week_of(began)) == "open", "the week is closed")
    db.execute("INSERT INTO shifts VALUES (?, ?, ?, ?)", (*shift, week_of(began)))
    return True


def import_file(db, path):
    added, problems = [], []
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, restval="")
        require(set(COLUMNS) <= set(reader.fieldnames or ()), "line 1: a column is missing")
        for row in reader:
            try:
                added.append(add_shift(db, *(row[column] for column in COLUMNS)))
            except Refusal as refusal:
                problems.append(f"line {reader.reader.line_num}: {refusal}")
    require(not problems, "\n".join(problems))
    print(f"imported {added.count(True)}, skipped {added.count(False)}")
