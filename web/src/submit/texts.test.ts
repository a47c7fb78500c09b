import { expect, test } from "@playwright/test";
import { parse } from "yaml";
import { patchBetween, withPatch } from "../api/merge_patch";
import { blobOf, editableText, textOf } from "./file_text";
import { commandOf } from "./spec_command";
import { yamlOf } from "./spec_yaml";

test("a command has flags where there are any, and YAML for the rest", () => {
  expect(commandOf("submit", { command: ["echo", "a b"], resources: { gpus: 0.5 } })).toBe(
    "drover submit --gpus 0.5 -- echo 'a b'",
  );
  expect(commandOf("submit", { name: "-x", preemptible: false })).toBe(
    "drover submit --name=-x --preemptible=false",
  );
  expect(commandOf("copy 3", { env: { A: null }, resources: { cpus: 2, memory: null } })).toBe(
    "drover copy 3 --cpus 2 -f - <<'END'\nenv:\n  A: null\nresources:\n  memory: null\nEND",
  );
});

test("YAML keeps text as it is, and has no line that would end a here-document", () => {
  const env = { a: "END\nEND\n", b: "null", c: " x\t", d: "a\u2028b\u0085", e: "", f: "\n\n" };
  const text = yamlOf({ env });
  expect(parse(text)).toEqual({ env });
  expect(text).not.toMatch(/^END$|[\u2028\u0085]/m);
});

test("a file's bytes come back from its text, whatever they are", async () => {
  const bytes = Uint8Array.of(
    0xef,
    0xbb,
    0xbf,
    0x61,
    0xe9,
    0x20,
    0xc3,
    0xa9,
    0xef,
    0xbf,
    0xbd,
    0xf0,
  );
  expect(textOf(bytes)).toContain("a\u{10ffe9} é");
  expect(new Uint8Array(await blobOf(textOf(bytes)).arrayBuffer())).toEqual(bytes);
  expect(editableText(Buffer.from("\ufeffname: é", "utf16le"))).toBe("name: é");
});

test("a patch has only what differs, and makes the one spec of the other", () => {
  const before = { name: "a", env: { A: "1", B: "2" }, pools: ["x"], retries: 2 };
  const after = { name: "a", env: { A: "1", C: "" }, pools: ["x", "y"], retries: undefined };
  const patch = patchBetween(before, after);
  expect(patch).toEqual({ env: { B: null, C: "" }, pools: ["x", "y"], retries: null });
  expect(withPatch(before, patch)).toEqual(after);
});
