import sqlite3
from decimal import Decimal

from values import parse, parse_day, require

SCHEMA = """
CREATE TABLE IF NOT EXISTS employees (id TEXT PRIMARY KEY, name TEXT);
CREATE TABLE IF NOT EXISTS rates (employee TEXT, day TEXT, cents INT, PRIMARY KEY (employee, day));
CREATE TABLE IF NOT EXISTS holidays (day TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS rules (name TEXT PRIMARY KEY, value INT);
CREATE TABLE IF NOT EXISTS shifts (employee TEXT, start TEXT, end TEXT, week TEXT);
CREATE TABLE IF NOT EXISTS closed (week TEXT PRIMARY KEY, status TEXT, figures TEXT);
"""
DEFAULTS = {
    "round": 1, "break-after": 360, "break-length": 30, "daily-limit": 480, "weekly-limit": 2400,
    "overtime-percent": 150, "holiday-percent": 200, "night-percent": 0,
}


def connect(path):
    db = sqlite3.connect(path)
    db.executescript(SCHEMA)
    return db


def first(db, sql, *values):
    row = db.execute(sql, values).fetchone()
    return row and row[0]


def name_of(db, employee):
    return first(db, "SELECT name FROM employees WHERE id = ?", employee)


def rate_on(db, employee, day):
    sql = "SELECT cents FROM rates WHERE employee = ? AND day <= ? ORDER BY day DESC"
    return first(db, sql, employee, str(day))


def status_of(db, week):
    return first(db, "SELECT status FROM closed WHERE week = ?", week) or "open"


def rules_of(db):
    return DEFAULTS | dict(db.execute("SELECT * FROM rules"))


def hire(db, employee, name):
    require(not name_of(db, employee), f"{employee} is taken")
    require(name, "the name is empty")
    db.execute("INSERT INTO employees VALUES (?, ?)", (parse(employee, r"[a-z\d]{1,12}"), name))


def set_rate(db, employee, day, amount):
    require(name_of(db, employee), f"no employee {employee}")
    cents = int(parse(amount, r"\d+(\.\d\d?)?", Decimal) * 100)
    require(cents, "a rate must be positive")
    db.execute("REPLACE INTO rates VALUES (?, ?, ?)", (employee, parse_day(day), cents))


def add_holiday(db, day):
    db.execute("REPLACE INTO holidays VALUES (?)", (parse_day(day),))


def set_rule(db, name, text):
    require(name in DEFAULTS, f"no rule {name}")
    value = parse(text, r"\d+", int)
    require(name != "round" or (value and 60 % value == 0), "round must divide 60")
    db.execute("REPLACE INTO rules VALUES (?, ?)", (name, value))
