// A request for advice as the query of the advisor's URL, and back.

import type { Schema } from "../api/types";
import type { Search, UrlState } from "../shell/url_state";
import { orNothing } from "../ui/binding";
import { numberIn } from "../ui/fields";
import { objectives, tiers } from "./policy_words";

type Request = Schema<"AdviceRequest">;

const text = (value: string | number | boolean | null | undefined) => value?.toString();
const pairs = (map: object = {}) =>
  Object.entries(map).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${String(value)}`,
  );

/** It has every name, so that it also removes what is no longer asked. */
export function searchOf({ job = {}, ...request }: Request): Search {
  return {
    gpus: text(job.gpus ?? 0),
    cpus: text(job.cpus),
    memory: text(job.memory),
    gpuMemory: text(job.gpuMemory),
    nodes: text(job.nodes),
    runs: text(job.runs),
    time: text(job.time),
    timeOn: job.timeOn,
    project: request.project,
    queue: request.queue,
    objective: text(request.objective),
    benchmark: request.benchmark,
    pool: request.pools,
    architecture: request.architectures,
    provider: request.providers,
    region: request.regions,
    tier: request.tiers,
    maxPrice: text(request.maxPrice),
    maxCarbonIntensity: text(request.maxCarbonIntensity),
    minPerformance: text(request.minPerformance),
    minMaturity: text(request.minMaturity),
    poolsOnly: text(request.poolsOnly),
    clean: text(request.cleanOnly),
    pareto: text(request.paretoOnly),
    weight: pairs(request.weights),
    currency: request.currency,
    rate: pairs(request.rates),
    limit: text(request.limit),
  };
}

export function requestIn({ get, all }: Pick<UrlState, "get" | "all">): Request {
  const number = (name: string) => numberIn(get(name) ?? "");
  const list = (name: string) => orNothing(all(name));
  const flag = (name: string) => get(name) === "true" || undefined;
  const numbers = (name: string) => {
    const entries = all(name).flatMap((pair) => {
      const [key = "", written = ""] = pair.split("=");
      const value = numberIn(written);
      return value === undefined ? [] : [[key, value] as const];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return {
    job: {
      gpus: number("gpus") ?? 1,
      cpus: number("cpus"),
      memory: get("memory"),
      gpuMemory: get("gpuMemory"),
      nodes: number("nodes"),
      runs: number("runs"),
      time: get("time"),
      timeOn: get("timeOn"),
    },
    project: get("project"),
    queue: get("queue"),
    objective: objectives.find(([name]) => name === get("objective"))?.[0],
    benchmark: get("benchmark"),
    pools: list("pool"),
    architectures: list("architecture"),
    providers: list("provider"),
    regions: list("region"),
    tiers: orNothing(tiers.filter((tier) => all("tier").includes(tier))),
    maxPrice: get("maxPrice"),
    maxCarbonIntensity: number("maxCarbonIntensity"),
    minPerformance: number("minPerformance"),
    minMaturity: number("minMaturity"),
    poolsOnly: flag("poolsOnly"),
    cleanOnly: flag("clean"),
    paretoOnly: flag("pareto"),
    weights: numbers("weight"),
    currency: get("currency"),
    rates: numbers("rate"),
    limit: number("limit"),
  };
}
