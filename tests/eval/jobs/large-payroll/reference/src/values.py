import re
from datetime import date, datetime


class Refusal(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refusal(message)


def parse(text, pattern, convert=str):
    require(re.fullmatch(pattern, text, re.ASCII), f"bad value: {text!r}")
    try:
        return convert(text)
    except ValueError:
        raise Refusal(f"bad value: {text!r}") from None


def parse_day(text):
    return str(parse(text, r"\d{4}-\d\d-\d\d", date.fromisoformat))


def parse_time(text):
    return parse(text, r"\d{4}-\d\d-\d\d \d\d:\d\d", datetime.fromisoformat)


def parse_week(text):
    return week_of(parse(text, r"\d{4}-W\d\d", date.fromisoformat))


def week_of(day):
    return "{:04}-W{:02}".format(*day.isocalendar())


def money(cents):
    return f"{cents // 100}.{cents % 100:02}"
