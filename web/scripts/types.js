// Writes the API's types, from the OpenAPI document of DROVER_BINARY or else of build/drover.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import generate, { astToString } from "openapi-typescript";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const binary = process.env.DROVER_BINARY ?? here("../../build/drover");
const document = JSON.parse(execFileSync(binary, ["openapi"], { maxBuffer: 1 << 26 }));

writeFileSync(
  here("../src/api/schema.d.ts"),
  astToString(await generate(document, { emptyObjectsUnknown: true })),
);
