#include "api/profile_plan.h"

#include <algorithm>

#include "api/intake.h"
#include "api/software_intake.h"
#include "api/vetting.h"
#include "base/text.h"
#include "control/pool_choice.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

Result<> check_is_one_run(const WorkloadSpec& spec) {
  if (spec.array || spec.sweep) {
    return fail_field(spec.array ? "array" : "sweep", "a profile times single runs",
                      "leave it out, and profile one typical run");
  }
  if (spec.type != WorkloadType::batch && spec.type != WorkloadType::training) {
    return fail_field("type", formatted("{} work has no end to time", name_of(spec.type)),
                      "profile a batch or training workload");
  }
  return {};
}

/// In rising order. One empty size if nothing varies.
Result<std::vector<std::optional<Milli>>> sizes_of(const ProfileRequest& request,
                                                   std::optional<ProfileAxis>& varies) {
  std::vector<std::optional<Milli>> sizes;
  for (const auto& [axis, given] : {std::pair{ProfileAxis::gpus, &request.gpus},
                                    {ProfileAxis::cpus, &request.cpus},
                                    {ProfileAxis::nodes, &request.nodes}}) {
    if (given->empty()) continue;
    if (varies) {
      return fail_field(name_of(axis), formatted("{} vary already", name_of(*varies)),
                        "vary one of gpus, cpus and nodes in a profile");
    }
    varies = axis;
    for (const Milli size : *given) {
      if (size > Milli{} && (axis != ProfileAxis::nodes || size.count % 1000 == 0)) continue;
      return fail_field(name_of(axis), format_milli(size) + " cannot be a size",
                        "give numbers above 0, and whole ones for nodes");
    }
    sizes.assign(given->begin(), given->end());
  }
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  if (sizes.empty()) sizes.emplace_back();
  return sizes;
}

Result<std::vector<std::string>> pools_for(const Call& call, WorkloadSpec spec) {
  const auto config = call.services.control.config();
  const std::vector<std::string> known = names_in(config->pools);
  for (const std::string& pool : spec.pools) {
    if (std::ranges::count(known, pool) > 0) continue;
    return fail_field("pools", "there is no pool " + quote(pool), suggest(pool, known));
  }
  if (spec.project.empty()) spec.project = default_name;
  const QueueConfig* queue = queue_for(spec, *config, *call.services.control.organization());
  std::vector<std::string> names;
  for (const PoolConfig* pool :
       control::pools_of(spec, queue == nullptr ? config->queues[0] : *queue, *config)) {
    names.push_back(pool->name);
  }
  return names;
}

/// Gives the point its size and price, and the profile what admission has settled.
Result<> try_point(const Call& call, ProfilePlan& plan, ProfilePoint& point) {
  WorkloadSpec spec = TRY(spec_at(call, plan, point));
  spec.inputs.clear();
  const control::Owner owner = TRY(caller_as_owner(call));
  Terms terms = TRY(admit(call, spec));
  TRY(resolve_dependencies(call, spec));
  if (!spec.work_dir.empty()) TRY(call.services.work_dirs.check(spec, {.uid = owner.uid}));
  TRY(vet(call, spec, terms));
  const Duration grace_period = spec.grace_period.value_or(default_grace_period);
  const control::Submission submission = control::submission_of(std::move(spec), terms, owner, "");
  WorkloadHeader header = submission.header;
  const Money hourly =
      TRY(call.services.control.ask([&](const control::State& state) -> Result<Money> {
        TRY(state.inquire(submission));
        return state.quote(header).hourly;
      }));
  header.retries = static_cast<int>(plan.profile.repeats) - 1;  // Repeats cost what retries do.
  point.resources = header.resources();
  point.hourly_cost = hourly;
  point.max_cost = control::most_cost(header, grace_period, hourly);

  Profile& profile = plan.profile;
  profile.name = header.name;
  profile.project = header.project;
  for (std::string& warning : terms.warnings) {
    if (std::ranges::count(profile.warnings, warning) > 0) continue;
    profile.warnings.push_back(std::move(warning));
  }
  return {};
}

}  // namespace

Result<ProfilePlan> plan_profile(Call& call) {
  const Value& document = *TRY(call.document());
  const auto request = TRY(from_value<ProfileRequest>(document));
  const Value* given = document.find("spec");
  if (given == nullptr) return fail_field("spec", "it is missing", "give the workload to profile");
  ProfilePlan plan{.profile = {.user = call.caller.name, .created_at = now()},
                   .spec = TRY(read_spec(call, *given)),
                   .together = request.together};
  TRY(check_is_one_run(plan.spec));
  if (!request.pools.empty()) plan.spec.pools = request.pools;
  plan.spec.retries = 0;  // A second attempt would be paid for, and not count.

  const auto sizes = TRY(sizes_of(request, plan.profile.varies));
  const std::vector<std::string> pools = TRY(pools_for(call, plan.spec));
  if (request.repeats < 1) return fail_field("repeats", "it must be 1 or more", "give a count");
  const std::int64_t points = std::ssize(pools) * std::ssize(sizes);
  if (request.repeats > most_profile_runs || points * request.repeats > most_profile_runs) {
    return fail(ErrorCode::TooLarge,
                formatted("{} with {} are more than the {} runs that a profile may have",
                          count_of(points, "point"), count_of(request.repeats, "repeat"),
                          most_profile_runs),
                "give fewer pools, sizes or repeats");
  }
  plan.profile.repeats = request.repeats;

  std::optional<Error> first_refusal;
  for (const std::string& pool : pools) {
    for (const std::optional<Milli>& size : sizes) {
      ProfilePoint point{.pool = pool, .size = size};
      if (Result<> tried = try_point(call, plan, point); !tried) {
        point.refusal = tried.error().message;
        if (!first_refusal) first_refusal = std::move(tried.error());
      }
      plan.profile.points.push_back(std::move(point));
    }
  }
  const auto is_refused = [](const ProfilePoint& point) { return point.refusal.has_value(); };
  if (first_refusal && std::ranges::all_of(plan.profile.points, is_refused)) {
    return fail(std::move(*first_refusal));
  }
  return plan;
}

Result<WorkloadSpec> spec_at(const Call& call, const ProfilePlan& plan, const ProfilePoint& point) {
  Value patch = Value::map().add("pools", to_value(std::vector{point.pool}));
  if (const auto axis = plan.profile.varies; axis && point.size) {
    if (*axis == ProfileAxis::nodes) {
      patch.at("distributed").set("nodes", Value::integer(point.size->count / 1000));
    } else {
      patch.at("resources").set(name_of(*axis), to_value(*point.size));
    }
  }
  return patched(call, plan.spec, patch);
}

}  // namespace drover::api
