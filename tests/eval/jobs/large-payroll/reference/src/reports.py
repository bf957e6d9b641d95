import csv
import json
import sys
from collections import defaultdict

from store import name_of, rules_of, status_of
from values import money, parse
from wages import KINDS
from weeks import figures


def with_money(rows):
    return [row | {"pay": money(row["pay"])} for row in rows]


def print_csv(columns, rows):
    writer = csv.DictWriter(sys.stdout, ("employee", "name", *columns, "pay"), lineterminator="\n")
    writer.writeheader()
    writer.writerows(with_money(rows))


def rules(db):
    for name, value in sorted(rules_of(db).items()):
        print(f"{name}={value}")


def report(db, week, as_json):
    rows = figures(db, week)
    sums = {column: sum(row[column] for row in rows) for column in (*KINDS, "pay")}
    if as_json:
        heading = {"week": week, "status": status_of(db, week)}
        print(json.dumps(heading | {"employees": with_money(rows), "total": money(sums["pay"])}))
    else:
        print_csv(KINDS, [*rows, {"employee": "TOTAL", **sums}])


def year(db, number):
    wages = defaultdict(list)
    sql = "SELECT week FROM closed WHERE status = 'paid' AND week LIKE ? || '-%'"
    for week, in db.execute(sql, (parse(number, r"\d{4}"),)):
        for row in figures(db, week):
            wages[row["employee"]].append(row["pay"])
    rows = [
        {"employee": employee, "name": name_of(db, employee), "weeks": len(pay), "pay": sum(pay)}
        for employee, pay in wages.items()
    ]
    print_csv(["weeks"], sorted(rows, key=lambda row: (-row["pay"], row["employee"])))
