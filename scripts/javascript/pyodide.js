// node pyodide.js SCRIPT.py FOLDER WORD…  runs a script under Pyodide, in a folder of this machine.
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { loadPyodide } from "pyodide";

const [script, folder, ...words] = argv.slice(2);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/work", folder);
pyodide.FS.chdir("/work");
pyodide.pyimport("sys").argv = pyodide.toPy([script, ...words]);
pyodide.runPython(readFileSync(script, "utf8"));
