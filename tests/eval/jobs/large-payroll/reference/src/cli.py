import argparse
import sqlite3
import sys

import clock
import reports
import store
import weeks
from values import Refusal, parse_week

COMMANDS = {
    "hire": (store.hire, "employee", "name"),
    "rate": (store.set_rate, "employee", "day", "amount"),
    "holiday": (store.add_holiday, "day"),
    "rule": (store.set_rule, "name", "text"),
    "rules": (reports.rules,),
    "import": (clock.import_file, "path"),
    "report": (reports.report, "week"),
    "year": (reports.year, "number"),
    "close": (weeks.close, "week"),
    "reopen": (weeks.reopen, "week"),
    "pay": (weeks.pay, "week"),
}


def main():
    parser = argparse.ArgumentParser(prog="payroll")
    parser.add_argument("--db", required=True)
    commands = parser.add_subparsers(required=True)
    for name, (action, *parameters) in COMMANDS.items():
        command = commands.add_parser(name)
        command.set_defaults(action=action)
        for parameter in parameters:
            command.add_argument(parameter)
    commands.choices["report"].add_argument("--json", dest="as_json", action="store_true")
    arguments = vars(parser.parse_args())
    try:
        if "week" in arguments:
            arguments["week"] = parse_week(arguments["week"])
        with store.connect(arguments.pop("db")) as db:
            arguments.pop("action")(db, **arguments)
    except (Refusal, OSError, UnicodeError, sqlite3.Error) as error:
        sys.exit(str(error))
