import type { Browser } from 'playwright-core';
import { launchBrowser, layoutFlaws, visit } from './support/browser';
import { scratch, startPodrace } from './support/cli';
import { describeNeeding } from './support/needs';

describeNeeding(['chromium', 'nats-server'], "the lab's page", () => {
  const { path } = scratch();
  const podrace = (...args: string[]) => startPodrace(args, { env: { PODRACE_STATE: path('state') } }).done;
  let browser: Browser;
  let lab: { url: string; token: string };

  beforeAll(async () => {
    browser = await launchBrowser();
    const { stdout, stderr, code } = await podrace(
      'up',
      '--detach',
      '--json',
      '--release',
      '1.31.4',
      '--pleg',
      'evented',
    );
    if (code !== 0) throw new Error(stderr);
    lab = JSON.parse(stdout);
  }, 120_000);
  afterAll(() => Promise.all([browser.close(), podrace('down')]));

  test("a hop's slider and a manifest give a violation, which is drawn as it happens", async () => {
    const { page, complaints, requests } = await visit(browser, `${lab.url}/#token=${lab.token}`);
    await page.getByRole('slider', { name: 'cri.event' }).fill('150');
    await page.getByRole('region', { name: 'Faults' }).getByText('{ on: cri.event, delay: 670ms }').waitFor();
    expect(page.url()).not.toContain(lab.token);
    expect(await page.getByText('✓ up').count()).toBe(5);
    await page.getByRole('button', { name: 'Remove fault' }).click();
    await page.getByText('None. Drag').waitFor();

    await page
      .getByLabel('Fault', { exact: true })
      .fill('{ on: cri.event, match: { type: started, container: app }, delay: 2s }');
    await page.getByRole('button', { name: 'Add', exact: true }).click();
    await page.getByText('fired 0').waitFor();
    await page.getByRole('button', { name: 'Apply', exact: true }).click();
    await page.getByRole('region', { name: 'Violations' }).getByText('app#1 started while app#0 was running').waitFor();
    await page.locator('.lanes').getByText('single-instance violated').waitFor();
    await page.locator('.masthead').getByText('VIOLATED').waitFor();
    await page.getByRole('row', { name: 'cri.call.*' }).getByText(/\dms$/).first().waitFor();
    expect(await layoutFlaws(page)).toEqual([]);

    await page.getByRole('button', { name: 'Delete web' }).click();
    await page.getByText('deleted default/web').waitFor();
    expect(complaints).toEqual([]);
    expect(requests.filter((url) => !url.startsWith(lab.url))).toEqual([]);
  });

  test("asks for the token, and shows the lab's refusal of a manifest as text", async () => {
    const { page } = await visit(browser, lab.url);
    await page.getByLabel('Token').fill('mistyped');
    await page.getByLabel('Token').press('Enter');
    await page.getByText("That is not this lab's token").waitFor();
    await page.getByLabel('Token').fill(lab.token);
    await page.getByLabel('Token').press('Enter');
    await page
      .getByLabel('Manifest')
      .fill(
        "{ apiVersion: v1, kind: Pod, metadata: { name: '<b>x</b>' }, spec: { containers: [{ name: a, image: i }] } }",
      );
    await page.getByRole('button', { name: 'Apply', exact: true }).click();
    await page.locator('.said.warning').getByText('<b>x</b>').waitFor();

    await podrace('down');
    await page.getByText('The lab is not answering').waitFor();
  });
});
