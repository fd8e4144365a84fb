// Drives the extension in a real VS Code. tests/README.md says how to run it.

const assert = require("node:assert");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { chromium } = require("playwright-core");

const root = path.resolve(__dirname, "../..");
const tenure = process.env.TENURE ?? path.join(root, "build/bin/tenure");

const SOURCE = `/// Makes it loud.
fn shout(inout text: String) { text.push('!'); }

fn main() {
    let inout = 1;
    let mut word = String::from("😀é");
    shout(word);
    println(f"{word:>4} {inout}");
}
`;

function prepare(folder) {
  const extension = path.join(folder, "extensions/tenure");
  fs.cpSync(path.join(root, "editors/vscode"), extension, { recursive: true });
  execFileSync("npm", ["install", "--silent"], { cwd: extension });
  const settings = { "tenure.path": tenure, "workbench.startupEditor": "none", "chat.disableAIFeatures": true };
  fs.mkdirSync(path.join(folder, "data/Machine"), { recursive: true });
  fs.writeFileSync(path.join(folder, "data/Machine/settings.json"), JSON.stringify(settings));
  fs.mkdirSync(path.join(folder, "work"));
  fs.writeFileSync(path.join(folder, "work/main.tn"), SOURCE);
}

async function addressOf(server) {
  for (let said = ""; ; said += await once(server.stdout, "data")) {
    const found = /listening on (http:\S+)/.exec(said);
    if (found) return found[1];
  }
}

async function exercise(page) {
  const line = (text) => page.locator(".view-line", { hasText: text });
  const colourOf = (text, word) => line(text).getByText(word).last().evaluate((it) => getComputedStyle(it).color);

  await page.getByRole("treeitem", { name: "main.tn" }).click();
  await page.locator(".squiggly-error").waitFor();
  assert.notEqual(await colourOf("fn shout", "inout"), await colourOf("let inout", "inout"));
  assert.notEqual(await colourOf("println", "word"), await colourOf("println", 'f"'));

  await line("shout(word)").getByText("shout").hover();
  await page.locator(".monaco-hover", { hasText: "Makes it loud." }).waitFor();

  await line("shout(word)").getByText("word").click();
  await page.locator(".lightBulbWidget, .codicon-gutter-lightbulb, .codicon-gutter-lightbulb-auto-fix").first().waitFor();
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget", { hasText: "&mut" }).waitFor();
  await page.keyboard.press("Enter");
  await line("shout(&mut word)").waitFor();
  await page.locator(".squiggly-error").waitFor({ state: "detached" });
  await line("drops word").waitFor();

  await page.keyboard.press("End");
  await page.keyboard.type(" word.", { delay: 50 });
  await page.locator(".suggest-widget", { hasText: "as_bytes" }).waitFor();
}

async function main() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "vscode-"));
  prepare(folder);
  const server = spawn("code-server", [
    "--bind-addr=127.0.0.1:0", `--user-data-dir=${folder}/data`, `--extensions-dir=${folder}/extensions`,
    `--config=${folder}/config.yaml`, "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust",
    "--disable-proxy",
  ], { detached: true, env: { ...process.env, PASSWORD: path.basename(folder), EXTENSIONS_GALLERY: "{}" } });
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  try {
    const address = await addressOf(server);
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.route((url) => !url.href.startsWith(address), (route) => route.abort());
    await page.goto(`${address}?folder=${folder}/work`);
    await page.fill("input[name=password]", path.basename(folder));
    await page.keyboard.press("Enter");
    await exercise(page).finally(() => process.argv[2] && page.screenshot({ path: process.argv[2] }));
    console.log("colours, diagnostics, hover, a quick fix, hints and completion all work");
  } finally {
    await browser.close();
    process.kill(-server.pid);
    fs.rmSync(folder, { recursive: true, maxRetries: 5 });
  }
}

main();
