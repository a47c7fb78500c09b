import { expect, test } from "@playwright/test";
import { sentence } from "./errors";
import { withoutFlags } from "./hints";

test("a sentence gets a capital, unless it begins with a name", () => {
  expect(sentence("it is too long")).toBe("It is too long.");
  expect(sentence("queue short is closed")).toBe("Queue short is closed.");
  expect(sentence("eve is not a member")).toBe("eve is not a member.");
  expect(sentence("resources.gpus: too many")).toBe("resources.gpus: too many.");
});

test("a hint names no flag where a form has a field", () => {
  const hints = {
    "pass --memory 256Gi or less": "ask for 256Gi or less",
    "use --queue gp2d (48h), or shorten the time limit":
      "choose queue gp2d (48h), or shorten the time limit",
    "the only one is a: pass --project a, or name none":
      "the only one is a: choose project a, or name none",
    "give concurrency, throughput or latency, as in --metric concurrency --target 8":
      "give concurrency, throughput or latency",
    "give what each replica is to have, as in --target 8":
      "give what each replica is to have, such as 8",
    "ask for a share, such as --gpus 0.5, or set the pool's gpuMemory":
      "ask for a share, such as 0.5 GPUs, or set the pool's gpuMemory",
    "run that image itself with --image, or use a local pool":
      "run that image itself, or use a local pool",
  };
  expect(Object.keys(hints).map(withoutFlags)).toEqual(Object.values(hints));
});

test("commands and a script's directives keep their flags", () => {
  const hints = [
    "`drover copy --project` submits it to another",
    "use `drover run --image` and `drover exec`",
    "use --partition=gp2d (48h), or shorten --time",
  ];
  expect(hints.map(withoutFlags)).toEqual(hints);
});
