export { findChromium, HOW_TO_GET_CHROMIUM, launchBrowser } from './browser.ts';
export { runCheckPage } from './program.ts';
