#include "api/vetting.h"

#include <algorithm>

#include "api/intake.h"
#include "assets/data_sources.h"
#include "base/random.h"
#include "base/text.h"
#include "control/sweeps.h"
#include "engines/unasked.h"
#include "model/partitions.h"
#include "model/site.h"

namespace drover::api {
namespace {

bool is_remote(const std::string& name, const Config& config) {
  const PoolConfig* pool = pool_named(name, config);
  return pool != nullptr && drover::is_remote(*pool);
}

/// Slurm takes such a job unless EnforcePartLimits is set, and a QOS may lift the limit.
std::optional<std::string> warning_of_time(const WorkloadSpec& spec, const Handover& handover,
                                           const std::string& pool_name, const Config& config) {
  const PoolConfig* pool = pool_named(pool_name, config);
  if (!config.site || pool == nullptr || !is_of_cluster(*pool)) return std::nullopt;
  const bool is_chosen = pool->is_shared() && !handover.partition.empty();
  const Partition* partition =
      config.site->partition(is_chosen ? handover.partition : pool->partition);
  if (partition == nullptr || !partition->max_time || spec.time_limit <= partition->max_time) {
    return std::nullopt;
  }
  return formatted(
      "timeLimit: it is over the {} limit of partition {}, so Slurm will not start it unless its "
      "QOS allows that",
      format_duration(*partition->max_time), printable(partition->name));
}

/// A grid of one run, which has the longest value of each of the sweep's columns and parameters.
SweepSpec at_its_largest(const SweepSpec& sweep) {
  SweepSpec largest{.method = SweepMethod::grid, .templates = sweep.templates};
  const auto consider = [&](const std::string& value) {
    std::string& longest = largest.parameters.back().values[0];
    if (value.size() > longest.size()) longest = value;
  };
  for (std::size_t i = 0; sweep.table && i < sweep.table->columns.size(); ++i) {
    largest.parameters.push_back({.name = sweep.table->columns[i], .values = {""}});
    for (const std::vector<std::string>& row : sweep.table->rows) consider(row[i]);
  }
  for (const SweepParameter& parameter : sweep.parameters) {
    largest.parameters.push_back({.name = parameter.name, .values = {""}});
    if (parameter.values.empty()) consider("-12345678901234567.12345");  // As long as any double.
    std::ranges::for_each(parameter.values, consider);
    consider(parameter.nominal.value_or(""));
  }
  return largest;
}

/// Kubernetes judges the very objects that a start would make, so it needs all that goes into them.
Result<engines::PodRequest> request_for(const Call& call, const control::Owner& owner,
                                        const std::string& uuid, const WorkloadSpec& spec,
                                        const Terms& terms) {
  WorkloadSpec launched = spec;
  const auto sweep = control::split_off_sweep(launched);
  engines::PodRequest request{.uid = owner.uid,
                              .spec = std::make_shared<const WorkloadSpec>(std::move(launched)),
                              .handover = terms.handover,
                              .preemptible = terms.preemptible,
                              .config = call.services.control.config(),
                              .user = owner.name};
  if (sweep) request.sweep = control::sweep_run(*sweep, sweep->nominal ? 0 : 1);
  if (!terms.handover.kubernetes) return request;
  if (sweep) request.sweep = control::sweep_run(at_its_largest(*sweep), 1);
  request.uuid = uuid;
  request.uid = no_account;
  request.log_cap = request.config->limits.log_size;
  request.secrets = TRY(call.services.secrets.values_for(spec, owner.name));
  if (!spec.data_sources.empty()) {
    request.sources = std::make_shared<const ResolvedSources>(
        TRY(assets::DataSources(call.services.store, request.config->data_sources)
                .resolve(spec, owner.name, call.services.secrets)));
  }
  const auto organization = call.services.control.organization();
  if (const Project* project = organization->project(spec.project)) {
    request.pod_security = project->pod_security;
  }
  return request;
}

Result<engines::Verdict> ask_engine(const Call& call, const engines::PodRequest& request) {
  const std::string& pool = request.pods[0].pool;
  if (!is_remote(pool, *request.config)) return engines::Verdict{};
  Result<engines::Verdict> verdict = call.services.engine.vet(request);
  if (verdict || !request.handover.kubernetes || verdict.error().code != ErrorCode::Unavailable) {
    return verdict;
  }
  return engines::Verdict{.warnings = {engines::warning_of_unasked(pool, verdict.error())}};
}

Result<engines::Verdict> vet_as(const control::Owner& owner, const std::string& uuid,
                                const Call& call, const WorkloadSpec& spec, Terms& terms) {
  engines::PodRequest request = TRY(request_for(call, owner, uuid, spec, terms));
  engines::Verdict sum;
  std::vector<std::string> kept;
  std::optional<Error> refusal;
  const auto warn = [&](std::string warning) {
    if (std::ranges::count(terms.warnings, warning) > 0) return;
    terms.warnings.push_back(std::move(warning));
  };
  for (const std::string& name : terms.pools) {
    request.pods = {{.pool = name}};
    Result<engines::Verdict> verdict = ask_engine(call, request);
    if (!verdict) {
      warn(formatted("pools: {} is left out: {}", name, verdict.error().message));
      if (!refusal) refusal = std::move(verdict.error());
      continue;
    }
    kept.push_back(name);
    if (auto late = warning_of_time(spec, terms.handover, name, *request.config)) {
      warn(std::move(*late));
    }
    for (std::string& warning : verdict->warnings) warn(std::move(warning));
    if (const auto start = verdict->expected_start) {
      sum.expected_start = std::min(sum.expected_start.value_or(*start), *start);
    }
  }
  if (kept.empty() && refusal) return fail(std::move(*refusal));
  terms.pools = std::move(kept);
  return sum;
}

}  // namespace

bool has_remote_pool(const Terms& terms, const Config& config) {
  return std::ranges::any_of(terms.pools,
                             [&](const std::string& pool) { return is_remote(pool, config); });
}

Result<engines::Verdict> vet(const Call& call, const WorkloadSpec& spec, Terms& terms) {
  if (!terms.handover.is_for_cluster()) return engines::Verdict{};
  engines::Verdict verdict = TRY(vet_as(TRY(caller_as_owner(call)), new_uuid(), call, spec, terms));
  if (!terms.handover.kubernetes && !has_remote_pool(terms, *call.services.control.config())) {
    terms.handover = {};
  }
  return verdict;
}

Result<engines::Verdict> vet_revision(const Call& call, const WorkloadSpec& spec, Terms& terms) {
  if (!terms.handover.is_for_cluster()) return engines::Verdict{};
  return vet_as(owner_of_subject(call), call.subject.workload.uuid, call, spec, terms);
}

}  // namespace drover::api
