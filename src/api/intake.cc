#include "api/intake.h"

#include "base/text.h"

namespace drover::api {

control::Owner caller_as_owner(const Call& call) {
  return {call.caller.name, call.caller.uid, call.caller.administrator};
}

control::Owner owner_of_subject(const Call& call) {
  const Workload& workload = call.subject.workload;
  return {workload.user, workload.uid, call.caller.administrator};
}

Result<Terms> admit(const Call& call, WorkloadSpec& spec) {
  const control::Control& control = call.services.control;
  return control::admit(spec, caller_as_owner(call), *control.config(), *control.organization(),
                        call.services.engine.capabilities());
}

Result<Terms> admit_revision(const Call& call, const WorkloadSpec& before, WorkloadSpec& after) {
  const auto config = call.services.control.config();
  const Organization organization = control::as_at_submission(
      *call.services.control.organization(), call.subject.workload, before, *config);
  return control::admit(after, owner_of_subject(call), *config, organization,
                        call.services.engine.capabilities());
}

Result<WorkloadSpec> patched(const Call& call, const WorkloadSpec& spec, const Value& patch) {
  return control::revised(spec, patch, *call.services.control.config());
}

Result<> resolve_dependencies(const Call& call, WorkloadSpec& spec) {
  for (std::size_t i = 0; i < spec.depends_on.size(); ++i) {
    std::string& reference = spec.depends_on[i].workload;
    const std::string field = formatted("dependsOn[{}].workload", i);
    const Result<Subject> other = call.services.store.read([&](store::Database& database) {
      return find_subject(database, reference, call.caller.uid);
    });
    if (!other) {
      const bool is_ours =
          other.error().code == ErrorCode::NotFound || other.error().code == ErrorCode::Conflict;
      return fail_field(field, other.error().message, other.error().hint,
                        is_ours ? ErrorCode::Invalid : other.error().code);
    }
    if (other->position) {
      return fail_field(field, quote(reference) + " is one run of an array",
                        formatted("depend on the whole array, {}", other->workload.id));
    }
    reference = std::to_string(other->workload.id);
  }
  return {};
}

}  // namespace drover::api
