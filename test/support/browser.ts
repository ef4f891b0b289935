import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, type TestContext } from 'vitest';

const onPath = ['chromium', 'chromium-browser'].flatMap((name) =>
  (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)),
);
const executablePath = process.env.AEB_TEST_CHROMIUM || onPath.find((path) => existsSync(path));

export interface OpenPage {
  page: Page;
  /** Script errors, refusals under the page's policy, and dialogs, which only injected markup could open. */
  problems: string[];
  requests: string[];
}

/** One real Chromium for a test file. Without one, a test that opens a page is skipped and says why. */
export function useBrowser(): (test: TestContext, options?: BrowserContextOptions) => Promise<OpenPage> {
  let browser: Browser | undefined;
  afterAll(() => browser?.close());
  return async (test, options) => {
    if (!executablePath) test.skip('No Chromium: put "chromium" on PATH, or name it in AEB_TEST_CHROMIUM.');
    browser ??= await chromium.launch({ executablePath });
    const page = await browser.newPage(options);
    test.onTestFinished(() => page.close());
    page.setDefaultTimeout(90_000);
    const open: OpenPage = { page, problems: [], requests: [] };
    page.on('console', (message) => message.type() === 'error' && open.problems.push(message.text()));
    page.on('pageerror', ({ message }) => open.problems.push(message));
    page.on('dialog', (dialog) => {
      open.problems.push(`dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on('request', (request) => open.requests.push(request.url()));
    return open;
  };
}
