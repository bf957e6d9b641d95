// The `check-page` program on the sandbox's PATH.
import { errorMessage, oneLine } from '@crewline/contracts';
import { findChromium, HOW_TO_GET_CHROMIUM, launchBrowser } from './browser.ts';
import { checkPage } from './check.ts';
import { parseCommandLine, USAGE, UsageError, type CheckRequest } from './command-line.ts';
import { EXIT_CODES, verdict, type Verdict } from './verdict.ts';

async function check(request: CheckRequest): Promise<Verdict> {
  const { PATH, HTTPS_PROXY, CREWLINE_SCREENSHOTS, CREWLINE_PAGE_OPENING } = process.env;
  const executable = findChromium(PATH);
  if (!executable) return verdict('not_checked', `this machine has no Chromium. ${HOW_TO_GET_CHROMIUM}`);
  let browser;
  try {
    browser = await launchBrowser(executable);
  } catch (error) {
    const cause = oneLine(errorMessage(error));
    return verdict('not_checked', `Chromium did not start (${cause}). ${HOW_TO_GET_CHROMIUM}`);
  }
  try {
    const options = {
      cwd: process.cwd(),
      proxy: HTTPS_PROXY,
      screenshotFolder: CREWLINE_SCREENSHOTS,
      opening: CREWLINE_PAGE_OPENING,
    };
    return await checkPage(browser, request, options);
  } finally {
    await browser.close();
  }
}

/** Returns the exit code. */
export async function runCheckPage(args: string[]): Promise<number> {
  try {
    if (args[0] === '--help' || args[0] === '-h') {
      console.log(USAGE);
      return 0;
    }
    const { status, report } = await check(parseCommandLine(args, process.env.CREWLINE_PAGE_WAIT_SECONDS));
    console.log(report);
    return EXIT_CODES[status];
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    console.error(`check-page: ${error.message}\n${USAGE}`);
    return 2;
  }
}
