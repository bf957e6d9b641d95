/**
 * A test that cannot import a module may be waiting for the job to write it. So a missing module counts only if
 * it is a well-known package, or if something other than a test file imports it.
 */
const WELL_KNOWN =
  `pytest\\w* _pytest xdist mock hypothesis freezegun time_machine faker factory responses respx requests\\w*
  httpx aiohttp anyio trio numpy pandas scipy sklearn matplotlib torch PIL yaml toml tomli attr attrs pydantic\\w* django
  rest_framework flask\\w* fastapi starlette sqlalchemy psycopg2? redis celery boto3 moto lxml bs4 jinja2 markupsafe click
  dateutil pytz dotenv cryptography six setuptools pkg_resources typing_extensions parameterized nose coverage tox`
    .split(/\s+/)
    .join('|');

const NO_MODULE = String.raw`ModuleNotFoundError: No module named '\w+'`;
const NOT_A_TEST = String.raw`(?![^\n"]*(?:\btest[^/\s"]*|_test|conftest|loader|__init__)\.py)`;

export const missingSetup = [
  new RegExp(String.raw`No module named '?(${WELL_KNOWN})'?$`, 'm'),
  // As pytest, and as Python itself, print the line that imports it.
  new RegExp(String.raw`^${NOT_A_TEST}\S+\.py:\d+: in <module>\n.*\nE +${NO_MODULE}`, 'm'),
  new RegExp(String.raw`^ +File "${NOT_A_TEST}[^"]+", line \d+, in <module>\n.*\n${NO_MODULE}`, 'm'),
  /PackageNotFoundError: No package metadata was found/,
  /error: unrecognized arguments: .*\n\s+inifile:/,
  /Missing required plugins: |Error importing plugin "|ERROR: Unknown config option: /,
  /fixture '(mocker|benchmark|httpbin|httpx_mock|requests_mock|freezer|snapshot|aiohttp_client|django_\w+)' not found/,
  /async def functions are not natively supported/,
  /ImproperlyConfigured: (Requested setting|Set the \w+ environment variable|Error loading \w+)/,
  /ImportError: lib[\w.+-]+: cannot open shared object file/,
  /(^|[\s:/])(python[\d.]*|pytest|tox|nox|uv|poetry|pipenv|hatch|pdm): ((command )?not found|No such file)/m,
  /OperationalError.*(connection (to server .*)?failed|could not (connect|translate host)|Can't connect to)/,
  /redis\.exceptions\.ConnectionError: Error -?\d+ connecting|pymongo\.errors\.ServerSelectionTimeoutError/,
];
