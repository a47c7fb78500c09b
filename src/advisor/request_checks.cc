#include "advisor/request_checks.h"

#include <algorithm>
#include <set>

#include "advisor/devices.h"
#include "base/text.h"

namespace drover::advisor {
namespace {

Result<> check_range(std::string_view field, std::optional<double> number, double least,
                     double most) {
  if (!number || (*number >= least && *number <= most)) return {};
  return fail_field(field, formatted("it must be from {} to {}", least, most));
}

using Names = std::set<std::string>;

Result<> check_known(std::string_view field, const std::vector<std::string>& wanted, Names known,
                     bool (*matches)(const std::string&, const std::string&)) {
  known.erase("");
  for (const std::string& name : wanted) {
    if (name.empty() ||
        std::ranges::any_of(known, [&](const auto& other) { return matches(name, other); })) {
      continue;
    }
    return fail_field(field, "nothing is known of " + quote(name),
                      known.empty() ? "see `drover hardware list`"
                                    : printable(suggest(name, {known.begin(), known.end()})));
  }
  return {};
}

bool is_equal(const std::string& a, const std::string& b) {
  return a == b;
}

bool is_alike(const std::string& a, const std::string& b) {
  return to_lower(a) == to_lower(b);
}

bool admits(const std::string& wanted, const std::string& name) {
  return Device::named(wanted).admits(Device::named(name));
}

Names benchmarks_in(const Evidence& evidence) {
  Names names;
  for (const HardwareSet& set : evidence.catalogue) {
    for (const BenchmarkTime& time : set.benchmarks) names.insert(time.benchmark);
  }
  for (const MeasuredRun& run : evidence.measurements) names.insert(run.benchmark);
  return names;
}

}  // namespace

Result<> check_numbers(const AdviceRequest& request) {
  const JobShape& job = request.job;
  TRY(check_range("job.nodes", job.nodes, 1, 100'000));
  TRY(check_range("job.runs", static_cast<double>(job.runs), 1, 1e9));
  if (!job.time_on.empty() && !job.time) {
    return fail_field("job.timeOn", "no time is given", "say how long a run takes there");
  }
  if (job.time && *job.time <= 0ms) return fail_field("job.time", "it must be more than 0");
  if (job.gpu_memory && job.gpus == Milli{}) {
    return fail_field("job.gpuMemory", "the job has no GPU");
  }
  const auto& [performance, maturity, value, sustainability] = request.weights;
  for (const double weight : {performance, maturity, value, sustainability}) {
    TRY(check_range("weights", weight, 0, 1000));
  }
  if (performance + maturity + value + sustainability == 0) {
    return fail_field("weights", "all are 0", "give at least one score a weight");
  }
  for (const auto& [name, rate] : request.rates) {
    TRY(check_range("rates", rate, 1e-9, 1e9));
    if (name == request.currency) {
      return fail_field("rates", quote(name) + " is the currency that the rates are in");
    }
  }
  if (request.currency.empty()) return fail_field("currency", "it is empty");
  if (request.max_price && *request.max_price < Money{}) {
    return fail_field("maxPrice", "it is below 0");
  }
  TRY(check_range("maxCarbonIntensity", request.max_carbon_intensity, 0, 10'000));
  TRY(check_range("minPerformance", request.min_performance, 0, 100));
  TRY(check_range("minMaturity", request.min_maturity, 0, 100));
  return check_range("limit", static_cast<double>(request.limit), 0, 10'000);
}

Result<> check_names(const AdviceRequest& request, const std::vector<Pool>& pools,
                     const Evidence& evidence) {
  Names names;
  Names architectures;
  Names providers;
  Names regions;
  Names currencies{std::string(credits)};
  for (const Pool& pool : pools) {
    names.insert(pool.name);
    architectures.insert(pool.hardware.architecture);
    providers.insert(pool.hardware.provider);
    regions.insert(pool.hardware.region);
  }
  for (const HardwareSet& set : evidence.catalogue) {
    providers.insert(set.provider);
    currencies.insert(set.currency);
    for (const MachinePrice& machine : set.prices) {
      architectures.insert(machine.architecture);
      regions.insert(machine.region);
    }
    for (const BenchmarkTime& time : set.benchmarks) architectures.insert(time.architecture);
  }
  TRY(check_known("pools", request.pools, names, is_equal));
  TRY(check_known("architectures", request.architectures, architectures, admits));
  TRY(check_known("providers", request.providers, providers, is_alike));
  TRY(check_known("regions", request.regions, regions, is_alike));
  TRY(check_known("benchmark", {request.benchmark}, benchmarks_in(evidence), is_equal));
  for (const auto& rate : request.rates)
    TRY(check_known("rates", {rate.first}, currencies, is_equal));
  if (names.contains(request.job.time_on)) return {};
  names.merge(architectures);
  return check_known("job.timeOn", {request.job.time_on}, names, admits);
}

std::vector<std::string> warnings_about(const PoolPolicy& policy, const std::vector<Pool>& pools,
                                        const Evidence& evidence) {
  std::vector<std::string> warnings;
  const auto warn = [&](std::string_view field, std::string_view lack,
                        const std::vector<std::string>& wanted, Names known,
                        bool (*matches)(const std::string&, const std::string&)) {
    known.erase("");
    for (const std::string& name : wanted) {
      const Result<> checked = check_known(field, {name}, known, matches);
      if (checked) continue;
      warnings.push_back(formatted("policy.{}: {} {}{}", field, lack, quote(name),
                                   known.empty() ? "" : "; " + checked.error().hint));
    }
  };
  const auto of_pools = [&](std::string PoolHardware::* member) {
    Names names;
    for (const Pool& pool : pools) names.insert(pool.hardware.*member);
    return names;
  };
  warn("benchmark", "no pool has a speed until there is a benchmark or profile", {policy.benchmark},
       benchmarks_in(evidence), is_equal);
  warn("architectures", "no pool has", policy.architectures, of_pools(&PoolHardware::architecture),
       admits);
  warn("providers", "no pool is of", policy.providers, of_pools(&PoolHardware::provider), is_alike);
  warn("regions", "no pool is in", policy.regions, of_pools(&PoolHardware::region), is_alike);
  return warnings;
}

}  // namespace drover::advisor
