// A spec as a command. What has a flag becomes one, and the rest is YAML on standard input.

import { shellLine, shellWord } from "../format/shell";
import { yamlOf } from "./spec_yaml";

/** A flag's values, if it can say all of the field. */
type Reading = (value: unknown) => string[] | undefined;

const one: Reading = (value) =>
  typeof value === "object"
    ? undefined
    : [typeof value === "string" ? value : JSON.stringify(value)];

const each: Reading = (value) => (Array.isArray(value) ? value.map(String) : undefined);

const pairs: Reading = (value) => {
  const entries: [string, unknown][] = Object.entries(value ?? {});
  const fits = entries.every(([name, item]) => item !== null && /^[^=]+$/.test(name));
  return value && fits ? entries.map(([name, item]) => `${name}=${String(item)}`) : undefined;
};

/** Its value follows "=", and "true" is left unsaid. */
const toggle: Reading = (value) => one(value);

const flags: Record<string, [flag: string, Reading]> = {
  name: ["--name", one],
  type: ["--type", one],
  project: ["--project", one],
  software: ["--software", one],
  image: ["--image", one],
  "resources.gpus": ["--gpus", one],
  "resources.gpuFraction": ["--gpu-fraction", one],
  "resources.gpuMemory": ["--gpu-memory", one],
  "resources.cpus": ["--cpus", one],
  "resources.memory": ["--memory", one],
  "resources.exclusive": ["--exclusive", toggle],
  "resources.licenses": ["--license", pairs],
  "distributed.framework": ["--framework", one],
  "distributed.nodes": ["--nodes", one],
  "distributed.processesPerNode": ["--processes-per-node", one],
  "serving.minReplicas": ["--min-replicas", one],
  "serving.maxReplicas": ["--max-replicas", one],
  "serving.metric": ["--metric", one],
  "serving.target": ["--target", one],
  "serving.port": ["--serving-port", one],
  "serving.concurrencyLimit": ["--concurrency-limit", one],
  "serving.scaleToZeroAfter": ["--scale-to-zero-after", one],
  "serving.public": ["--public", toggle],
  pools: ["--pool", each],
  queue: ["--queue", one],
  priority: ["--priority", one],
  preemptible: ["--preemptible", toggle],
  timeLimit: ["--time-limit", one],
  gracePeriod: ["--grace-period", one],
  idleTimeout: ["--idle-timeout", one],
  retries: ["--retries", one],
  debugOnFailure: ["--debug-on-failure", one],
  array: ["--array", one],
  hold: ["--hold", toggle],
  labels: ["--label", pairs],
  env: ["--env", pairs],
  secrets: ["--secret", pairs],
  dataSources: ["--data-source", each],
  inputs: ["--input", each],
  workDir: ["--work-dir", one],
  command: ["--command", one],
};

const groups = ["resources", "distributed", "serving"];

function flagText(flag: string, reading: Reading, value: string): string {
  if (reading === toggle) return value === "true" ? flag : `${flag}=false`;
  return `${flag}${value.startsWith("-") ? "=" : " "}${shellWord(value)}`;
}

/** Moves what has a flag into `found`, and gives the rest. */
function takeFlags(fields: object, prefix: string, found: Map<string, string[]>): object {
  const rest = Object.entries(fields).flatMap(([key, value]: [string, unknown]) => {
    if (value === undefined) return [];
    if (groups.includes(prefix + key) && typeof value === "object" && value) {
      const left = takeFlags(value, `${key}.`, found);
      return Object.keys(left).length > 0 ? [[key, left] as const] : [];
    }
    const [flag, reading] = flags[prefix + key] ?? [];
    const values = reading?.(value);
    if (!flag || !reading || !values) return [[key, value] as const];
    found.set(
      prefix + key,
      values.map((text) => flagText(flag, reading, text)),
    );
    return [];
  });
  return Object.fromEntries(rest);
}

/** `verb` is such as "submit" or "copy 12". For a copy, `fields` is a merge patch. */
export function commandOf(verb: string, fields: object): string {
  const found = new Map<string, string[]>();
  const rest = new Map<string, unknown>(Object.entries(takeFlags(fields, "", found)));
  const parts = Object.keys(flags).flatMap((field) => found.get(field) ?? []);
  const words = verb === "submit" ? each(rest.get("command")) : undefined;
  if (words) rest.delete("command");
  if (rest.size > 0) parts.push("-f -");
  if (words) parts.push(`-- ${shellLine(words)}`);
  const line = [`drover ${verb}`, ...parts];
  const text = line.join(line.join(" ").length > 48 ? " \\\n  " : " ");
  // No line of the YAML can be the bare word: keys have a colon, and all else is indented.
  return rest.size > 0 ? `${text} <<'END'\n${yamlOf(Object.fromEntries(rest))}END` : text;
}
