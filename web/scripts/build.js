// usage: node build.js FILE. Builds the console, and packs it into FILE.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";
import { pack } from "./pack.js";

const target = resolve(process.argv[2]);
const outDir = `${target}.files`;

await build({
  root: fileURLToPath(new URL("..", import.meta.url)),
  logLevel: "warn",
  build: { outDir, emptyOutDir: true },
});
pack(outDir, target);
