#include "api/intake.h"

#include <unistd.h>

#include <algorithm>

#include "api/access.h"
#include "api/connections.h"
#include "api/software_intake.h"
#include "assets/data_sources.h"
#include "auth/people.h"
#include "base/text.h"
#include "model/site.h"

namespace drover::api {
namespace {

void warn_of_notices(const WorkloadSpec& spec, const NoticeConfig& config, Terms& terms) {
  if (!spec.notify) return;
  const Notify& notify = *spec.notify;
  if (notify.on.empty()) {
    if (notify.email.empty()) return;
    terms.warnings.emplace_back("notify.email: nothing is asked for; add --notify ended,failed");
  } else if (config.sendmail.empty() && config.webhook.empty()) {
    terms.warnings.emplace_back(
        "notify: this server sends no notices; `drover wait` returns when the workload ends");
  } else if (config.sendmail.empty() && !notify.email.empty()) {
    terms.warnings.emplace_back("notify.email: this server sends no mail, only calls a webhook");
  }
}

bool has_work_dir(const std::string& pool, const Config& config) {
  const auto found = std::ranges::find(config.pools, pool, &PoolConfig::name);
  return found != config.pools.end() && !found->work_dir.empty();
}

Result<> check_sources(const Call& call, const WorkloadSpec& spec, const std::string& user,
                       Terms& terms) {
  if (spec.data_sources.empty()) return {};
  const auto config = call.services.control.config();
  const ResolvedSources sources = TRY(assets::DataSources(call.services.store, config->data_sources)
                                          .resolve(spec, user, call.services.secrets));
  const auto is_shared = [&](const std::string& pool) { return has_work_dir(pool, *config); };
  const bool can_mount = ::geteuid() == 0 && std::ranges::none_of(terms.pools, is_shared);
  if (can_mount || !spec.image.empty()) return {};
  for (const DataSource& source : sources.list) {
    if (source.host_path.empty() || !source.read_only) continue;
    terms.warnings.push_back(formatted(
        "dataSources: {} is meant to be read-only, but with no image only its own permissions "
        "protect it on Slurm, or under a server that root does not run",
        source.name));
  }
  return {};
}

/// What control::admit cannot judge.
Result<Terms> with_services(const Call& call, const WorkloadSpec& spec, const std::string& user,
                            Terms terms) {
  TRY(call.services.secrets.values_for(spec, user));
  TRY(check_sources(call, spec, user, terms));
  warn_of_notices(spec, call.services.control.config()->notices, terms);
  return terms;
}

/// A source brings secrets, and is read with the owner's rights.
Result<> refuse_new_sources(const WorkloadSpec& before, const WorkloadSpec& after) {
  const auto is_old = [&](const std::string& name) {
    return std::ranges::count(before.data_sources, name) > 0;
  };
  if (std::ranges::all_of(after.data_sources, is_old)) return {};
  return fail_field("dataSources", "only a workload's owner may give it a data source",
                    "ask its owner", ErrorCode::Forbidden);
}

Result<> refuse_new_secrets(std::string_view key, const Environment& before,
                            const Environment& after) {
  if (std::ranges::includes(before, after)) return {};
  return fail_field(key, "only a workload's owner may give it a secret", "ask its owner",
                    ErrorCode::Forbidden);
}

/// A password must not go to another registry either.
Environment logins_of(const WorkloadSpec& spec) {
  Environment logins;
  for (const RegistryLogin& login : spec.registry_logins) logins[login.registry] = login.secret;
  return logins;
}

/// Slurm takes such a job unless EnforcePartLimits is set, and a QOS may lift the limit.
std::optional<std::string> warning_of_time(const WorkloadSpec& spec, const Handover& handover,
                                           const std::string& pool_name, const Config& config) {
  const auto pool = std::ranges::find(config.pools, pool_name, &PoolConfig::name);
  if (!config.site || !has_work_dir(pool_name, config)) return std::nullopt;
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

Result<engines::Verdict> vet_as(std::uint32_t uid, const Call& call, const WorkloadSpec& spec,
                                Terms& terms) {
  const auto config = call.services.control.config();
  engines::PodRequest request{.uid = uid,
                              .spec = std::make_shared<const WorkloadSpec>(spec),
                              .handover = terms.handover,
                              .preemptible = terms.preemptible};
  engines::Verdict sum;
  std::vector<std::string> kept;
  std::optional<Error> refusal;
  const auto warn = [&](std::string warning) {
    if (std::ranges::count(terms.warnings, warning) > 0) return;
    terms.warnings.push_back(std::move(warning));
  };
  for (const std::string& name : terms.pools) {
    request.pods = {{.pool = name}};
    Result<engines::Verdict> verdict =
        has_work_dir(name, *config) ? call.services.engine.vet(request) : engines::Verdict{};
    if (!verdict) {
      warn(formatted("pools: {} is left out: {}", name, verdict.error().message));
      if (!refusal) refusal = std::move(verdict.error());
      continue;
    }
    kept.push_back(name);
    if (auto late = warning_of_time(spec, terms.handover, name, *config)) warn(std::move(*late));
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

Result<control::Owner> caller_as_owner(const Call& call) {
  return control::Owner{call.caller.name, TRY(call.services.people.runs_as(call.caller.name)),
                        call.caller.administrator};
}

Result<> check_owners_account(const Call& call) {
  const Workload& workload = call.subject.workload;
  if (TRY(call.services.people.runs_as(workload.user)) == workload.uid) return {};
  return fail(ErrorCode::Forbidden,
              formatted("workload {} has a Unix account that is no longer that of {}", workload.id,
                        workload.user),
              formatted("`drover copy {}` submits it afresh", workload.id));
}

Result<> check_may_reach_in(const Call& call) {
  return call.caller.administrator ? Result<>() : check_owners_account(call);
}

control::Owner owner_of_subject(const Call& call) {
  const Workload& workload = call.subject.workload;
  return {workload.user, workload.uid, call.caller.administrator};
}

Result<Terms> admit(const Call& call, WorkloadSpec& spec) {
  const control::Control& control = call.services.control;
  const control::Owner owner = TRY(caller_as_owner(call));
  Terms terms =
      TRY(control::admit(spec, owner, *control.config(), *control.organization(),
                         std::bind_front(&engines::Engine::capabilities, &call.services.engine)));
  TRY(check_sharing(call, spec, nullptr, terms));
  return with_services(call, spec, owner.name, std::move(terms));
}

Result<Terms> admit_revision(const Call& call, const WorkloadSpec& before, WorkloadSpec& after) {
  const auto config = call.services.control.config();
  const Organization organization = control::as_at_submission(
      *call.services.control.organization(), call.subject.workload, before, *config);
  const control::Owner owner = owner_of_subject(call);
  Terms terms =
      TRY(control::admit(after, owner, *config, organization,
                         std::bind_front(&engines::Engine::capabilities, &call.services.engine),
                         call.subject.workload.handover.shared_dir));
  if (call.caller.name != owner.name) {
    TRY(refuse_new_secrets("secrets", before.secrets, after.secrets));
    TRY(refuse_new_secrets("secretFiles", before.secret_files, after.secret_files));
    TRY(refuse_new_secrets("registryLogins", logins_of(before), logins_of(after)));
    TRY(refuse_new_sources(before, after));
  }
  TRY(check_sharing(call, after, &before, terms));
  return with_services(call, after, owner.name, std::move(terms));
}

Result<engines::Verdict> vet(const Call& call, const WorkloadSpec& spec, Terms& terms) {
  if (terms.handover.shared_dir.empty()) return engines::Verdict{};
  engines::Verdict verdict = TRY(vet_as(TRY(caller_as_owner(call)).uid, call, spec, terms));
  const auto config = call.services.control.config();
  const auto is_of_cluster = [&](const std::string& pool) { return has_work_dir(pool, *config); };
  if (std::ranges::none_of(terms.pools, is_of_cluster)) terms.handover = {};
  return verdict;
}

Result<engines::Verdict> vet_revision(const Call& call, const WorkloadSpec& spec, Terms& terms) {
  if (terms.handover.shared_dir.empty()) return engines::Verdict{};
  return vet_as(call.subject.workload.uid, call, spec, terms);
}

Error with_pools_left_out(Error refusal, const Terms& terms) {
  constexpr std::string_view lead = "pools: ";
  for (const std::string& warning : terms.warnings) {
    if (warning.starts_with(lead)) refusal.message += "; pool " + warning.substr(lead.size());
  }
  return refusal;
}

Result<WorkloadSpec> patched(const Call& call, const WorkloadSpec& spec, const Value& patch) {
  if (!spec.software.empty() || patch.find("software") != nullptr) {
    return patched_with_software(call, spec, patch);
  }
  return control::revised(spec, patch, *call.services.control.config());
}

Result<> resolve_dependencies(const Call& call, WorkloadSpec& spec) {
  for (std::size_t i = 0; i < spec.depends_on.size(); ++i) {
    std::string& reference = spec.depends_on[i].workload;
    const std::string field = formatted("dependsOn[{}].workload", i);
    const Result<Subject> other = call.services.store.read([&](store::Database& database) {
      return find_subject(database, reference, scope_of(call));
    });
    if (!other) {
      const bool is_ours =
          other.error().code == ErrorCode::NotFound || other.error().code == ErrorCode::Conflict;
      return fail_field(field, other.error().message, other.error().hint,
                        is_ours ? ErrorCode::Invalid : other.error().code);
    }
    reference = other->reference();
  }
  return {};
}

}  // namespace drover::api
