from collections import Counter
from datetime import timedelta

from store import name_of, rate_on, rules_of
from values import parse_time

MINUTE = timedelta(minutes=1)
KINDS = ("regular", "overtime", "holiday", "night")


def rounded(time, step):
    return time.replace(minute=0) + (2 * time.minute + step) // (2 * step) * step * MINUTE


def paid_minutes(start, end, rules):
    start, end = rounded(start, rules["round"]), rounded(end, rules["round"])
    length = (end - start) // MINUTE
    if length > rules["break-after"]:
        length -= rules["break-length"]
    return (start + passed * MINUTE for passed in range(length))


def work_out(db, employee, week):
    rules = rules_of(db)
    holidays = {day for day, in db.execute("SELECT day FROM holidays")}
    minutes, regular_on = dict.fromkeys(KINDS, 0), Counter()
    earned = 0  # in 6000ths of a cent
    sql = "SELECT start, end FROM shifts WHERE employee = ? AND week = ? ORDER BY start"
    for shift in db.execute(sql, (employee, week)):
        start, end = map(parse_time, shift)
        day = start.date()
        rate = rate_on(db, employee, day)
        for minute in paid_minutes(start, end, rules):
            if str(minute.date()) in holidays:
                kind, percent = "holiday", rules["holiday-percent"]
            elif regular_on[day] >= rules["daily-limit"] or minutes["regular"] >= rules["weekly-limit"]:
                kind, percent = "overtime", rules["overtime-percent"]
            else:
                kind, percent = "regular", 100
                regular_on[day] += 1
            minutes[kind] += 1
            if not 6 <= minute.hour < 22:
                minutes["night"] += 1
                percent += rules["night-percent"]
            earned += rate * percent
    return {"employee": employee, "name": name_of(db, employee), **minutes, "pay": (earned + 3000) // 6000}
