#include "cli/advice_flags.h"

#include <algorithm>
#include <cmath>

#include "advisor/advisor.h"
#include "advisor/request_checks.h"
#include "base/text.h"
#include "cli/draft.h"
#include "sweep/design.h"

namespace drover::cli {
namespace {

enum class Form : std::uint8_t { one, list, pairs };

struct AdviceFlag {
  Flag flag;
  std::string_view path;
  Form form = Form::one;
};

constexpr AdviceFlag table[] = {
    {{"--gpus", "N", "GPUs on each node; by default 1, unless --cpus is given", 'g'}, "job.gpus"},
    {{"--cpus", "N", "CPUs on each node"}, "job.cpus"},
    {{"--memory", "SIZE", "Memory on each node"}, "job.memory"},
    {{"--gpu-memory", "SIZE", "Memory that each GPU must have"}, "job.gpuMemory"},
    {{"--nodes", "N", "Nodes of one run"}, "job.nodes"},
    {{"--runs", "N", "How many such runs"}, "job.runs"},
    {{"--time", "DURATION", "How long one run takes"}, "job.time"},
    {{"--time-on", "NAME", "The pool or architecture where it takes that long"}, "job.timeOn"},
    {{"--benchmark", "NAME", "Judge speed by this benchmark or profile alone"}, "benchmark"},
    {{"--project", "NAME", "Whose profiles count", 'p'}, "project"},
    {{"--queue", "NAME", "Only its pools, at its prices"}, "queue"},
    {{"--objective", "WORD", "Rank by cheapest, fastest, best-value or greenest", 0,
      names_of<Objective>},
     "objective"},
    {{"--weights", "SCORE=N,...", "Of performance, maturity, value and sustainability; 1 each"},
     "weights",
     Form::pairs},
    {{"--architecture", "NAME,...", "Only these, such as H100 or A100-80GB"},
     "architectures",
     Form::list},
    {{"--provider", "NAME,...", "Only these providers"}, "providers", Form::list},
    {{"--region", "NAME,...", "Only these regions"}, "regions", Form::list},
    {{"--tier", "TIER,...", "Only on-demand, spot or reserved", 0, names_of<Tier>},
     "tiers",
     Form::list},
    {{"--pool", "NAME,...", "Only these pools"}, "pools", Form::list},
    {{"--pools-only", "", "Leave out the catalogue's machines"}, "poolsOnly"},
    {{"--clean", "", "Only grids of at most 100 g of CO2 a kWh"}, "cleanOnly"},
    {{"--pareto", "", "Only options that no other beats in every score"}, "paretoOnly"},
    {{"--max-price", "AMOUNT", "For an hour of one run"}, "maxPrice"},
    {{"--max-carbon-intensity", "N", "In g of CO2 a kWh"}, "maxCarbonIntensity"},
    {{"--min-performance", "N", "From 0 to 100"}, "minPerformance"},
    {{"--min-maturity", "N", "From 0 to 100"}, "minMaturity"},
    {{"--rate", "NAME=N,...", "What one unit of a currency is worth, such as credits=0.03"},
     "rates",
     Form::pairs},
    {{"--currency", "NAME", "That of --rate and --max-price; by default USD"}, "currency"},
    {{"--limit", "N", "Options to show of each ranking; by default 15, and 0 for all"}, "limit"}};

Result<> fill(Value& field, Form form, const std::string& text) {
  if (form == Form::one) {
    Value given = Value::of(text);
    given.key = std::move(field.key);
    field = std::move(given);
    return {};
  }
  for (const std::string_view item : split(text, ',')) {
    const auto parts = split(item, '=');
    if (trim(item).empty() || (form == Form::pairs && parts.size() != 2)) {
      return fail(ErrorCode::Invalid, quote(text) + (form == Form::list ? " has an empty name"
                                                                        : " is not NAME=NUMBER"));
    }
    if (form == Form::pairs) {
      field.set(trim(parts[0]), Value::of(trim(parts[1])));
    } else {
      field.kind = Value::Kind::list;
      field.items.push_back(Value::of(trim(item)));
    }
  }
  return {};
}

AdviceRequest request_for(const WorkloadSpec& spec) {
  AdviceRequest request{.job = advisor::shape_of(spec), .project = spec.project};
  request.job.time = spec.time_limit;
  if (spec.array) request.job.runs = spec.array->size();
  return request;
}

/// What has completed took as long as it did; anything else may take as long as its limit.
Result<AdviceRequest> request_for(client::Client& client, const std::string& reference) {
  const WorkloadReport workload = TRY(client.get(reference)).value;
  AdviceRequest request = request_for(workload.spec);
  request.project = workload.project;
  request.job.runs = workload.array && !workload.index ? workload.array->size() : 1;
  const std::int64_t timed = workload.runs ? workload.runs->completed : 1;
  if (workload.phase == Phase::Completed && workload.pool && timed > 0) {
    request.job.time = std::max(
        1ms, Duration(std::llround(workload.run_seconds * 1000 / static_cast<double>(timed))));
    request.job.time_on = *workload.pool;
  }
  return request;
}

Result<AdviceRequest> request_in(const std::string& path, const Invocation& invocation) {
  Invocation bare;
  bare.home = invocation.home;
  bare.flags["--file"] = {path};
  const WorkloadSpec spec = TRY(draft_spec(bare, path, [] { return true; })).spec;
  AdviceRequest request = request_for(spec);
  request.queue = spec.queue;
  if (spec.sweep) request.job.runs = sweep::array_of(*spec.sweep).size();
  return request;
}

}  // namespace

std::vector<Flag> advice_flags() {
  std::vector<Flag> flags;
  flags.reserve(std::size(table));
  for (const AdviceFlag& entry : table) flags.push_back(entry.flag);
  return flags;
}

Result<AdviceRequest> advice_request(Invocation& invocation, client::Client& client) {
  TRY(invocation.not_both("--objective", "--weights"));
  AdviceRequest request;
  if (!invocation.operands.empty()) {
    if (invocation.has("--file")) return invocation.misuse("give a workload or --file, not both");
    request = TRY(request_for(client, invocation.operands[0]));
  } else if (invocation.has("--file")) {
    request = TRY(request_in(invocation.value("--file"), invocation));
  } else if (!invocation.has("--cpus") || invocation.has("--gpu-memory")) {
    request.job.gpus = whole(1);
  }
  const bool is_resized = invocation.has("--gpus") || invocation.has("--nodes");
  if (is_resized && !request.job.time_on.empty()) {
    request.job.time.reset();  // It was measured at another size.
    request.job.time_on.clear();
  }

  Value document = Value::map();
  merge_patch(document, to_value(request));
  for (const auto& [flag, path, form] : table) {
    for (const std::string& text : invocation.values(flag.name)) {
      Value* field = &document;
      for (const std::string_view key : split(path, '.')) field = &field->at(key);
      const Result<> filled = fill(*field, form, text);
      if (!filled) return invocation.misuse_of(flag.name, filled.error());
    }
  }
  Result<AdviceRequest> read =
      from_value<AdviceRequest>(document).and_then([](const AdviceRequest& whole_request) {
        return advisor::check_numbers(whole_request).map([&] { return whole_request; });
      });
  if (read) return read;
  invocation.note_misuse();
  return blame_advice_flag(read.error(), invocation);
}

Failure blame_advice_flag(Error error, const Invocation& invocation) {
  error.line = 0;
  for (const auto& [flag, path, form] : table) {
    const bool is_its_field =
        form == Form::one ? error.field == path : error.field.starts_with(path);
    if (!is_its_field || !invocation.has(flag.name)) continue;
    if (error.message.starts_with(error.field + ": "))
      error.message.erase(0, error.field.size() + 2);
    if (form == Form::pairs && error.field.size() > path.size()) {
      error.message = formatted("{}: {}", error.field.substr(path.size() + 1), error.message);
    }
    error.message = formatted("{}: {}", flag.name, error.message);
    break;
  }
  return fail(std::move(error));
}

}  // namespace drover::cli
