#include "api/intake.h"

#include <algorithm>

#include "api/access.h"
#include "auth/people.h"
#include "base/text.h"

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

/// What control::admit cannot judge.
Result<Terms> with_services(const Call& call, const WorkloadSpec& spec, const std::string& user,
                            Terms terms) {
  TRY(call.services.secrets.values_for(spec, user));
  warn_of_notices(spec, call.services.control.config()->notices, terms);
  return terms;
}

Result<> refuse_new_secrets(std::string_view key, const Environment& before,
                            const Environment& after) {
  if (std::ranges::includes(before, after)) return {};
  return fail_field(key, "only a workload's owner may give it a secret", "ask its owner",
                    ErrorCode::Forbidden);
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
  Terms terms = TRY(control::admit(spec, owner, *control.config(), *control.organization(),
                                   call.services.engine.capabilities()));
  return with_services(call, spec, owner.name, std::move(terms));
}

Result<Terms> admit_revision(const Call& call, const WorkloadSpec& before, WorkloadSpec& after) {
  const auto config = call.services.control.config();
  const Organization organization = control::as_at_submission(
      *call.services.control.organization(), call.subject.workload, before, *config);
  const control::Owner owner = owner_of_subject(call);
  Terms terms =
      TRY(control::admit(after, owner, *config, organization, call.services.engine.capabilities()));
  if (call.caller.name != owner.name) {
    TRY(refuse_new_secrets("secrets", before.secrets, after.secrets));
    TRY(refuse_new_secrets("secretFiles", before.secret_files, after.secret_files));
  }
  return with_services(call, after, owner.name, std::move(terms));
}

Result<WorkloadSpec> patched(const Call& call, const WorkloadSpec& spec, const Value& patch) {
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
