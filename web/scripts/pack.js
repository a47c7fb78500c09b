// Joins a directory into the one file that the server embeds. Each file is a line "PATH SIZE",
// and then SIZE bytes of gzip.

import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

export function pack(directory, target, level = 9) {
  const parts = readdirSync(directory, { recursive: true })
    .filter((path) => statSync(join(directory, path)).isFile())
    .sort()
    .flatMap((path) => {
      if (/\s/.test(path)) throw new Error(`"${path}" has a space in its name`);
      const content = gzipSync(readFileSync(join(directory, path)), { level });
      return [Buffer.from(`${path} ${content.length}\n`), content];
    });
  writeFileSync(`${target}.new`, Buffer.concat(parts));
  renameSync(`${target}.new`, target);
}
