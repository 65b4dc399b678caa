// Runs gdsheet under Pyodide. The first message brings the files to start from, and each later one a job.
import { moduleAddress, unpack } from "./unpack.js";

/** @import { PyodideAPI } from "pyodide" */
/** @import { Job, News, Reply } from "./exchange.d.ts" */

const HOME = "builder:/"; // where Pyodide is told that its files are

/** @param {News} news */
function tell(news) {
  postMessage(news);
}

/** @param {Record<string, string>} cargo */
async function start(cargo) {
  const files = Object.fromEntries(Object.entries(cargo).map(([name, text]) => [name, unpack(text)]));
  await Promise.all(Object.values(files));
  const text = async (/** @type {string} */ name) => new TextDecoder().decode(await files[name]);
  globalThis.fetch = async (address) =>
    new Response(await files[String(address).replace(HOME, "")], {
      headers: { "Content-Type": "application/wasm" },
    });
  /** @type {typeof import("pyodide")} */
  const { loadPyodide } = await import(moduleAddress(await text("pyodide.mjs")));
  const pyodide = await loadPyodide({
    indexURL: HOME,
    packageBaseUrl: HOME,
    lockFileContents: await text("pyodide-lock.json"),
    createPyodideModule: (await import(moduleAddress(await text("pyodide.asm.mjs")))).default,
  });
  const extractDir = pyodide.pyimport("site").getsitepackages().get(0);
  for (const name of ["libraries.zip", "gdsheet.zip"]) {
    pyodide.unpackArchive(await files[name], "zip", { extractDir });
  }
  pyodide.pyimport("gdsheet.builder");
  return pyodide;
}

/**
 * @param {PyodideAPI} pyodide
 * @param {Job} job
 */
async function work(pyodide, { request, contents }) {
  const folder = pyodide.pyimport("tempfile").mkdtemp();
  for (const [path, content] of Object.entries(contents)) {
    pyodide.FS.mkdirTree(`${folder}/${path}`.replace(/[^/]*$/, ""));
    pyodide.FS.writeFile(`${folder}/${path}`, new Uint8Array(await content.arrayBuffer()));
  }
  pyodide.pyimport("gdsheet.builder").serve(JSON.stringify(request), folder, (/** @type {string} */ json) => {
    /** @type {Reply} */
    const reply = JSON.parse(json);
    const read = (reply.files ?? []).map((path) => [path, pyodide.FS.readFile(`${folder}/${path}`)]);
    tell({ reply: { ...reply, contents: Object.fromEntries(read) } });
  });
  pyodide.pyimport("shutil").rmtree(folder);
}

/** @type {PyodideAPI | undefined} */
let python;

addEventListener("message", async ({ data }) => {
  try {
    if (python) await work(python, data);
    else python = await start(data);
    tell({ idle: true });
  } catch (error) {
    tell({ crash: String(error).trim().split("\n").slice(-2).join("\n") }); // not the whole traceback
  }
});
