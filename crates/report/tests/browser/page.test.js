// Opens report.html in headless Chromium and uses it as a reader would.
//
// LOGITLAB names the binary (default: target/debug/logitlab), and CHROMIUM the browser (default:
// chromium on PATH). If SCREENSHOTS names a folder, a picture of each page is saved there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { perceptron, problem, results, run } from "./results.js";

const logitlab =
  process.env.LOGITLAB ?? fileURLToPath(new URL("../../../../target/debug/logitlab", import.meta.url));
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
assert.ok(executablePath, "no chromium on PATH: install it, or name a browser in CHROMIUM");

const folder = mkdtempSync(join(tmpdir(), "logitlab-page-"));
const browser = await chromium.launch({
  executablePath,
  // Chromium cannot start its sandbox as root.
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["gpu", "quic", "background-networking", "component-update", "sync"]
    .map((feature) => `--disable-${feature}`)
    .concat("--no-first-run"),
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

// Runs `use` on the page of these results. Any error, warning, dialog or request fails the test.
async function withPage(name, data, use, width = 1280) {
  const file = join(folder, `${name}.json`);
  writeFileSync(file, JSON.stringify(data));
  execFileSync(logitlab, ["report", file, "--out", join(folder, name)], { stdio: ["ignore", "ignore", "inherit"] });
  const address = pathToFileURL(join(folder, name, "report.html")).href;
  const page = await browser.newPage({ viewport: { width, height: 900 }, offline: true });
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => (request.isNavigationRequest() && request.url().startsWith(pathToFileURL(folder).href)) || faults.push(request.url()));
  await page.goto(address);
  await use(page);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  await page.close();
  assert.deepEqual(faults, []);
}

async function figure(page, selector, place = 0) {
  const found = page.locator(`${selector} figure`).nth(place);
  await found.scrollIntoViewIfNeeded();
  await found.locator("canvas").first().waitFor();
  await found.scrollIntoViewIfNeeded();
  return found;
}

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

// How many pixels of the left panel have exactly this colour.
const inked = (figure, colour) =>
  figure.locator("canvas").first().evaluate((canvas, wanted) => {
    // Chromium warns of repeated reads of one canvas, so read a copy.
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(data.buffer);
    const [match] = new Uint32Array(Uint8Array.from([...wanted, 255]).buffer);
    return pixels.filter((pixel) => pixel === match).length;
  }, colour);
const [NEWTON, LBFGS] = [[0x33, 0x22, 0x88], [0x11, 0x77, 0x33]];

// Points at the upper left corner of a panel's data, where a falling curve starts.
async function hoverStart(figure, panel) {
  await figure.locator(".u-over").nth(panel).hover({ position: { x: 16, y: 12 } });
  return figure.locator(".tip").nth(panel).innerText();
}

function race() {
  const problems = [8, 64, 512].map((features) => problem("wide", { features }));
  const runs = problems.flatMap(({ name, grid }) => [
    run(name, "newton", { rate: 0.05, seconds: 1e-6 * grid.features ** 2, length: 5 }),
    run(name, "lbfgs", { seconds: 3e-5 * grid.features, length: 20 }),
    ...[0, 1, 2].map((seed) => run(name, "sgd", { rate: 0.8 + 0.02 * seed, seed })),
    perceptron(name),
  ]);
  return results(problems, runs);
}

test("a solver switched off leaves every figure, and comes back", () =>
  withPage("switches", race(), async (page) => {
    const first = await figure(page, ".problem");
    assert.ok((await inked(first, NEWTON)) > 50);
    await press(first, "newton");
    assert.equal(await inked(first, NEWTON), 0);
    assert.ok((await inked(first, LBFGS)) > 50);
    const profiles = await figure(page, ".profiles");
    assert.equal(await inked(profiles, NEWTON), 0);
    await press(profiles, "none");
    assert.equal(await inked(profiles, LBFGS), 0);
    await press(profiles, "all");
    assert.ok((await inked(profiles, NEWTON)) > 50);
  }));

test("the axes follow their buttons, and hovering gives the values", () =>
  withPage("axes", race(), async (page) => {
    const first = await figure(page, ".problem");
    await press(first, "none");
    await press(first, "lbfgs");
    // A logarithmic axis starts at the first iteration, a linear one at the starting point.
    assert.equal(await hoverStart(first, 0), "lbfgs\nIterations: 1\nGap: 0.5");
    await press(first.getByRole("group", { name: "x", exact: true }), "linear");
    assert.equal(await hoverStart(first, 0), "lbfgs\nIterations: 0\nGap: 1");
    assert.equal(await hoverStart(first, 1), "lbfgs\nWall time (s): 0\nGap: 1");
    await press(first, "passes");
    await press(first, "Held-out loss");
    assert.equal(await hoverStart(first, 0), "lbfgs\nPasses over the data: 0\nHeld-out loss: 0.69");
    await press(first, "all");
    await press(first, "Training errors");
    assert.equal(await hoverStart(first, 0), "perceptron\nPasses over the data: 0\nTraining errors: 500");
    assert.deepEqual(await first.locator(".legend > button:visible").allInnerTexts(), ["perceptron"]);
  }));

test("every choice of every figure draws, and a phone needs no sideways scrolling", () =>
  withPage("phone", race(), async (page) => {
    for (const selector of [".sweep", ".problem", ".profiles"]) {
      const shown = await figure(page, selector);
      for (const option of await shown.locator(".controls button").all()) {
        await option.click();
        assert.equal(await option.getAttribute("aria-pressed"), "true");
        assert.equal(await shown.locator("canvas").count(), 2);
      }
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  }, 375));

test("names stay text", () => {
  const name = `</script><!--<script><img src=x onerror=alert(1)> "&amp;' <b>`;
  const runs = [run(name, name), { ...run(name, "other", { rate: 0.99 }), message: name }];
  return withPage("names", results([problem(name)], runs, name), async (page) => {
    const shown = await figure(page, ".problem");
    assert.equal(await page.locator("h1").innerText(), name);
    assert.equal(await shown.locator(".legend > button").first().innerText(), name);
    await press(shown, "other");
    assert.ok((await hoverStart(shown, 0)).startsWith(name));
    assert.equal(await page.locator("img").count(), 0);

    await page.goto(page.url().replace("report.html", "figures/01-script-script-img-src-x-onerror-alert-1-amp-b-gap.svg"));
    assert.ok((await page.locator("text").allTextContents()).includes(name));
  });
});

test("of 10,000 runs, only what is near the screen is drawn", async (context) => {
  for (const [nProblems, nSolvers] of [[334, 30], [1, 10000]]) {
    const problems = Array.from({ length: nProblems }, (_, place) => problem(`p${place}`));
    const runs = problems.flatMap(({ name }, shift) =>
      Array.from({ length: nSolvers }, (_, place) =>
        run(name, `minibatch[batch_size=${place}]`, {
          rate: 0.3 + 0.02 * ((place + shift) % 30),
          seconds: 1e-3 * (1 + ((7 * place) % 11)),
          length: 20,
        }),
      ),
    );
    // Each figure is also written as PDF, which is slow in a debug build, so few problems get held-out ones.
    for (const own of runs.slice(20 * nSolvers)) {
      delete own.trace.test_loss;
      delete own.trace.test_accuracy;
    }
    await withPage(`many-${nProblems}`, results(problems, runs), async (page) => {
      const opened = await page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
      );
      context.diagnostic(`${runs.length} runs on ${nProblems} problems opened in ${Math.round(opened)} ms`);
      const last = await figure(page, ".problem", nProblems - 1);
      assert.equal(await last.locator(".legend > button").count(), Math.min(nSolvers, 40));
      assert.ok((await page.locator("canvas").count()) <= 12);
    });
  }
});
