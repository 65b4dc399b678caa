// node bundle.js MODULE.js  prints a module and all that it imports as one script.
import { argv, stdout } from "node:process";
import { buildSync } from "esbuild";

const { outputFiles } = buildSync({ entryPoints: [argv[2]], bundle: true, format: "iife", write: false });
stdout.write(outputFiles[0].text);
