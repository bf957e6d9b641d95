import json

from store import first, status_of
from values import money, require
from wages import work_out


def figures(db, week):
    if frozen := first(db, "SELECT figures FROM closed WHERE week = ?", week):
        return json.loads(frozen)
    employees = db.execute("SELECT DISTINCT employee FROM shifts WHERE week = ? ORDER BY 1", (week,))
    return [work_out(db, employee, week) for employee, in employees]


def require_status(db, week, status):
    require(status_of(db, week) == status, f"{week} is {status_of(db, week)}")


def close(db, week):
    require_status(db, week, "open")
    earlier = first(db, "SELECT week FROM shifts WHERE week < ? EXCEPT SELECT week FROM closed", week)
    require(not earlier, f"{earlier} is still open")
    db.execute("INSERT INTO closed VALUES (?, 'closed', ?)", (week, json.dumps(figures(db, week))))


def reopen(db, week):
    require_status(db, week, "closed")
    later = first(db, "SELECT week FROM closed WHERE week > ?", week)
    require(not later, f"{later} is closed")
    db.execute("DELETE FROM closed WHERE week = ?", (week,))


def pay(db, week):
    require_status(db, week, "closed")
    db.execute("UPDATE closed SET status = 'paid' WHERE week = ?", (week,))
    print(money(sum(row["pay"] for row in figures(db, week))))
