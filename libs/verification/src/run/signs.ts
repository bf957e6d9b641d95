// What a program's output says about why it ended.

const CRASH = new RegExp(
  [
    /^Traceback \(most recent call last\)|^\s+at .+:\d+(:\d+)?\)?( \{)?$|^\w*(Syntax|Indentation|Tab)Error\b/,
    /^panic: |^goroutine \d+ \[|panicked at |^Exception in thread|Segmentation fault|core dumped/,
    /Cannot find (module|package)|No module named|can't open file|Missing script|: (command )?not found$/,
    /^error(\[E\d+\]|: could not compile)|^\S+\.go:\d+:\d+: |\berror TS\d+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'm',
);
/** A supervisor such as nodemon outlives the program that it runs. */
const SUPERVISED_CRASH = /app crashed|^Failed running |^Node\.js v\d+|exited with code [1-9]/m;
const USAGE =
  /\busage\b|--help\b|\b(arguments?|operand|subcommand)\b|\b(provide|specify|supply)\b|\b(missing|no|needs?|expected|requires?) (an? |the |one )?(input|file|path|command)/i;
const REJECTION =
  /^\s*usage\b|\b(unknown|unrecognized|invalid) (sub)?(command|option|argument|choice|flag)/im;
const NO_FILE =
  /ENOENT|no such file|not found|not exist|(cannot|can't|could not|unable to) (open|read|find)/i;
const NO_MODULE = /Cannot find (module|package)|No module named|can't open file/;

const MISSING_RESOURCES: [RegExp, string][] = [
  [
    /\$DISPLAY|xdg-open: (command not found|not found|no method)|(open|connect to) display|No available video device|HeadlessException|No module named '_?tkinter'|Electron failed to install/i,
    'it needs a display',
  ],
  [
    /not a (tty|terminal)|(needs|requires|run in) an? (interactive )?(tty|terminal)|Inappropriate ioctl|setRawMode is not a function|Raw mode is not supported|(cbreak|endwin)\(\) returned ERR|setupterm|\/dev\/tty\b/i,
    'it needs a terminal',
  ],
  [
    /\b(ENOTFOUND|EAI_AGAIN)\b|Temporary failure in name resolution|Tunnel connection failed/,
    'it needs a host that the sandbox does not reach',
  ],
  [
    /ECONNREFUSED \S*:(5432|3306|6379|27017)\b|(:|port )(5432|3306|6379|27017)\b.*connection refused/i,
    'it needs a database that is not running. Start one with --service',
  ],
];

/** npm repeats a script's text before it runs it. */
const ownOutput = (output: string) => output.replace(/^(> |npm (error|ERR!) (?!Missing)).*/gm, '');

export const hasCrashed = (output: string) => CRASH.test(output);
export const hasCrashedInside = (output: string) => SUPERVISED_CRASH.test(output);
export const isUsageMessage = (output: string) => !hasCrashed(output) && USAGE.test(ownOutput(output));
export const rejectsArguments = (output: string) => REJECTION.test(ownOutput(output));
export const isPortTaken = (output: string) => /EADDRINUSE|address already in use/i.test(output);
export const missingResourceNote = (output: string) =>
  MISSING_RESOURCES.find(([sign]) => sign.test(output))?.[1];

/** `absent` holds the arguments that name no file of the project. */
export function lacksInputFile(output: string, absent: string[]): boolean {
  const complaints = ownOutput(output)
    .split('\n')
    .filter((line) => NO_FILE.test(line));
  const isNamed = (word: string) => complaints.some((line) => line.includes(word));
  const looksLikeFile = (word: string) => /\.[a-z]\w*$|\//i.test(word);
  if (NO_MODULE.test(output) || complaints.length === 0) return false;
  // A message that names another file is about one that the program itself should have.
  const namesNoFile = !complaints.some((line) => /\w\.[a-z]{2,4}\b/.test(line));
  return absent.some((word) =>
    looksLikeFile(word) ? isNamed(word) || namesNoFile : word.length > 2 && isNamed(word),
  );
}
