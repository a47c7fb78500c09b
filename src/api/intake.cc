#include "api/intake.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "api/access.h"
#include "api/connections.h"
#include "api/policies.h"
#include "api/software_intake.h"
#include "api/vetting.h"
#include "assets/data_sources.h"
#include "auth/people.h"
#include "base/text.h"
#include "model/partitions.h"
#include "model/secret_uses.h"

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

Result<> refuse_claims(const ResolvedSources& sources) {
  for (std::size_t i = 0; i < sources.list.size(); ++i) {
    if (sources.list[i].pvc.empty()) continue;
    return fail_field(formatted("dataSources[{}]", i),
                      formatted("{} is a PersistentVolumeClaim, which only Kubernetes can mount",
                                sources.list[i].name),
                      "give an image and a Kubernetes pool, or leave the source out",
                      ErrorCode::Unsupported);
  }
  return {};
}

Result<> check_sources(const Call& call, const WorkloadSpec& spec, const std::string& user,
                       Terms& terms) {
  if (spec.data_sources.empty()) return {};
  const auto config = call.services.control.config();
  const ResolvedSources sources = TRY(assets::DataSources(call.services.store, config->data_sources)
                                          .resolve(spec, user, call.services.secrets));
  if (terms.handover.kubernetes) return {};
  TRY(refuse_claims(sources));
  const bool can_mount = ::geteuid() == 0 && !has_remote_pool(terms, *config);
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
  const Environment secrets = TRY(call.services.secrets.values_for(spec, user));
  if (!terms.handover.kubernetes) TRY(check_secrets_are_found(spec, secrets));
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

/// One that it has must not go to another variable, file or registry either.
Result<> refuse_new_secrets(const WorkloadSpec& before, const WorkloadSpec& after) {
  const auto refuse = [](std::string_view field) {
    return fail_field(field, "only a workload's owner may give it a secret", "ask its owner",
                      ErrorCode::Forbidden);
  };
  std::set<std::tuple<std::string, std::string, std::string>> old;
  for (const SecretUse& use : secret_uses(before)) old.emplace(use.group, use.key, use.name);
  for (const SecretUse& use : secret_uses(after)) {
    if (!old.contains({use.group, use.key, use.name})) return refuse(use.group);
  }
  // With an enclosed value gone, its name would mean a secret of the owner's.
  if (before.origin.secrets != after.origin.secrets) return refuse("origin.secrets");
  return {};
}

Result<Terms> admit_within(const Call& call, WorkloadSpec& spec, const control::Owner& owner,
                           control::Bounds bounds) {
  bounds.order_pools = TRY(policies_for(call, spec));
  const control::Control& control = call.services.control;
  return control::admit(spec, owner, *control.config(), *control.organization(),
                        std::bind_front(&engines::Engine::capabilities, &call.services.engine),
                        bounds);
}

Result<Terms> complete(const Call& call, WorkloadSpec& spec, const control::Owner& owner,
                       Terms terms) {
  TRY(check_sharing(call, spec, nullptr, terms));
  return with_services(call, spec, owner.name, std::move(terms));
}

bool could_fit(const Call& call, const WorkloadSpec& spec, const control::Owner& owner,
               const Terms& terms) {
  const control::Submission submission = control::submission_of(spec, terms, owner, "");
  return call.services.control.ask(
      [&](const control::State& state) { return state.check_fit(submission).has_value(); });
}

/// control::admit chooses between Kubernetes and the other engines without knowing the nodes, the
/// data sources or the secrets. If those rule its choice out, the other sort is tried.
Result<Terms> admit_to_either_sort(const Call& call, WorkloadSpec& spec,
                                   const control::Owner& owner) {
  WorkloadSpec again = spec;
  Terms first = TRY(admit_within(call, spec, owner, {}));
  const control::Bounds other_sort{.on_kubernetes = !first.handover.kubernetes};
  Result<Terms> terms = complete(call, spec, owner, std::move(first));
  if (terms && could_fit(call, spec, owner, *terms)) return terms;
  Result<Terms> second = admit_within(call, again, owner, other_sort).and_then([&](Terms admitted) {
    return complete(call, again, owner, std::move(admitted));
  });
  if (!second || (terms && !could_fit(call, again, owner, *second))) return terms;
  spec = std::move(again);
  return second;
}

}  // namespace

Result<control::Owner> caller_as_owner(const Call& call) {
  const std::string& name = call.caller.name;
  Result<std::uint32_t> uid = call.services.people.runs_as(name);
  if (uid) return control::Owner{name, *uid, call.caller.administrator};
  // An account that cannot be looked up just now is no reason to run elsewhere.
  if (uid.error().code == ErrorCode::Unavailable ||
      std::ranges::none_of(call.services.control.config()->pools, is_of_kubernetes)) {
    return fail(std::move(uid.error()));
  }
  return control::Owner{name, TRY(call.services.people.runs_as(name, no_account)),
                        call.caller.administrator, std::move(uid.error())};
}

Result<> check_owners_account(const Call& call) {
  const Workload& workload = call.subject.workload;
  if (TRY(call.services.people.runs_as(workload.user, workload.uid)) == workload.uid) return {};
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
  const control::Owner owner = TRY(caller_as_owner(call));
  const auto config = call.services.control.config();
  const auto count = std::ranges::count_if(config->pools, is_of_kubernetes);
  if (count > 0 && count < std::ssize(config->pools))
    return admit_to_either_sort(call, spec, owner);
  return complete(call, spec, owner, TRY(admit_within(call, spec, owner, {})));
}

Result<Terms> admit_revision(const Call& call, const WorkloadSpec& before, WorkloadSpec& after) {
  const auto config = call.services.control.config();
  const Organization organization = control::as_at_submission(
      *call.services.control.organization(), call.subject.workload, before, *config);
  const control::Owner owner = owner_of_subject(call);
  const control::Bounds bounds{.kept = call.subject.workload.handover,
                               .order_pools = TRY(policies_for(call, after))};
  Terms terms = TRY(control::admit(
      after, owner, *config, organization,
      std::bind_front(&engines::Engine::capabilities, &call.services.engine), bounds));
  if (call.caller.name != owner.name) {
    TRY(refuse_new_secrets(before, after));
    TRY(refuse_new_sources(before, after));
  }
  TRY(check_sharing(call, after, &before, terms));
  return with_services(call, after, owner.name, std::move(terms));
}

Error with_pools_left_out(Error refusal, const Terms& terms) {
  constexpr std::string_view lead = "pools: ";
  for (const std::string& warning : terms.warnings) {
    if (warning.starts_with(lead)) refusal.message += "; pool " + warning.substr(lead.size());
  }
  const bool is_of_size =
      refusal.field.starts_with("resources") || refusal.field.starts_with("distributed");
  if (is_of_size && !terms.policy.empty()) refusal.message += ". " + terms.policy;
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
