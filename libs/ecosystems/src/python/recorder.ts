/**
 * A Python module that every interpreter of a suite loads as it starts. It waits for pytest or unittest to be
 * imported, and then writes one line of JSON for each result. While a runner works, the variables that load the
 * module are taken away, so tests see their usual environment, and runners that they start report nothing.
 * Python 2 must be able to parse it.
 */
export const RECORDER = String.raw`import os, sys

FOLDER = os.environ["CREWLINE_PYTHON_RECORDER"]
ROOT = os.environ["CREWLINE_PYTHON_ROOT"]
current = None


class Recording(object):
    def __init__(self):
        global current
        import json, tempfile
        current = self
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, ImportWatcher)]
        self.encode = json.dumps
        # Opened now, since tests may replace the functions that open files.
        self.file = os.fdopen(tempfile.mkstemp(".jsonl", "python-", os.path.dirname(FOLDER))[0], "wb", 0)
        names = ("CREWLINE_PYTHON_RECORDER", "CREWLINE_PYTHON_ROOT", "PYTHONPATH")
        self.variables = dict((name, os.environ.pop(name)) for name in names if name in os.environ)
        rest = [path for path in self.variables.get("PYTHONPATH", FOLDER).split(os.pathsep) if path != FOLDER]
        if rest:
            os.environ["PYTHONPATH"] = os.pathsep.join(rest)

    def add(self, name, status):
        line = self.encode({"name": name.replace(ROOT + os.sep, ""), "status": status})
        if not self.file.closed:
            self.file.write((line + "\n").encode())

    def close(self):
        global current
        current = None
        self.file.close()
        os.environ.update(self.variables)


class PytestPlugin(object):
    def __init__(self, recording):
        self.recording = recording
        self.root = ROOT

    def add(self, report, status):
        self.recording.add(os.path.join(self.root, report.nodeid), status)

    def pytest_sessionstart(self, session):
        config = session.config
        self.root = os.path.realpath(str(getattr(config, "rootpath", None) or config.rootdir))

    def pytest_cmdline_main(self, config):
        # One old failure must not hide the other tests. The run fails all the same.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0

    def pytest_collectreport(self, report):
        if report.failed:
            self.add(report, "failed")

    def pytest_runtest_logreport(self, report):
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.add(report, report.outcome)


def watch_pytest():
    # Naming a plugin in a variable would break every pytest that inherits it and cannot import the plugin.
    from _pytest.config import Config
    original = Config.parse

    def parse(config, *args, **named):
        if current is not None:
            return original(config, *args, **named)
        recording = Recording()
        config.add_cleanup(recording.close)
        config.pluginmanager.register(PytestPlugin(recording))
        return original(config, *args, **named)

    Config.parse = parse


def unittest_name(test):
    """The name that pytest gives to the same test."""
    test = getattr(test, "test_case", test)
    path = os.path.realpath(getattr(sys.modules.get(type(test).__module__), "__file__", None) or os.sep)
    if not path.startswith(ROOT + os.sep) or "site-packages" in path or not hasattr(test, "_testMethodName"):
        return test.id()
    return "::".join((path, type(test).__name__, test._testMethodName))


UNITTEST_EVENTS = {
    "addSuccess": "passed", "addFailure": "failed", "addError": "failed", "addSkip": "skipped",
    "addExpectedFailure": "skipped", "addUnexpectedSuccess": "failed", "addSubTest": "failed",
}


def watch_result(result, recording):
    def watch(event, original):
        def method(test, *details, **named):
            is_passing_subtest = event == "addSubTest" and details[-1:] == (None,)
            if not is_passing_subtest:
                recording.add(unittest_name(test), UNITTEST_EVENTS[event])
            return original(test, *details, **named)
        setattr(result, event, method)

    for event in UNITTEST_EVENTS:
        if hasattr(result, event):
            watch(event, getattr(result, event))
    return result


def watch_unittest():
    from unittest.runner import TextTestRunner
    original = TextTestRunner.run

    def run(self, test):
        if current is not None:
            return original(self, test)
        recording, make_result = Recording(), self._makeResult
        self._makeResult = lambda: watch_result(make_result(), recording)
        self.failfast = False
        try:
            return original(self, test)
        finally:
            del self._makeResult
            recording.close()

    TextTestRunner.run = run


class ImportWatcher(object):
    """Finds nothing. Importing the runners at once would slow down every Python program."""

    def find_spec(self, name, path=None, target=None):
        # Each of these is imported after the class that is changed, and before that class is used.
        if name == "unittest.main":
            watch_unittest()
        elif name == "_pytest.helpconfig":
            watch_pytest()

    def invalidate_caches(self):
        pass


if sys.version_info >= (3, 4):
    sys.meta_path.insert(0, ImportWatcher())
`;
