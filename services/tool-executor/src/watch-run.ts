import { watchRun } from '@crewline/verification/watch-run';

await watchRun(process.argv[2] ?? '');
