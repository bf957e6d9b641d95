import { runCheckPage } from '@crewline/page-check';

process.exitCode = await runCheckPage(process.argv.slice(2));
