#include "api/stored_spec.h"

#include "api/access.h"
#include "api/external.h"
#include "base/text.h"
#include "model/connections.h"
#include "model/limits.h"
#include "model/serving.h"

namespace drover::api {
namespace {

/// "train-2", or the first like it that no workload has.
Result<std::string> fresh_name(const Call& call, std::string name) {
  constexpr std::size_t room_for_number = 20;
  const auto dash = name.rfind('-');
  const auto number = parse_integer(name.substr(dash + 1));
  if (dash != std::string::npos && number && name.size() - dash <= 4) name.resize(dash);
  while (name.size() > limits::name_length - room_for_number || printable(name) != name)
    name.pop_back();
  return call.services.store.read([&](store::Database& database) -> Result<std::string> {
    for (int next = 2;; ++next) {
      std::string candidate = formatted("{}-{}", name, next);
      if (TRY(store::find_by_name(database, candidate, scope_of(call))).empty()) return candidate;
    }
  });
}

}  // namespace

Result<> refuse_one_run(const Subject& subject, std::string_view verb) {
  if (!subject.position) return {};
  if (has_replicas(subject.workload)) {
    return fail(ErrorCode::Invalid, formatted("one replica cannot be {}", verb),
                formatted("name the whole workload, {}", subject.workload.id));
  }
  return fail(ErrorCode::Invalid, formatted("one run of an array cannot be {}", verb),
              formatted("name the whole array, {}", subject.workload.id));
}

Result<WorkloadSpec> spec_of_subject(const Call& call, CapturedEnvironment environment) {
  const Workload& workload = call.subject.workload;
  if (environment == CapturedEnvironment::with) {
    return call.services.secrets.whole_spec(workload.id, workload.revision);
  }
  return call.services.store.read([&](store::Database& database) {
    return store::load_spec(database, workload.id, workload.revision);
  });
}

Result<WorkloadSpec> spec_to_copy(const Call& call, CapturedEnvironment environment) {
  TRY(refuse_if_external(call, Deed::copy));
  TRY(refuse_one_run(call.subject, "copied"));
  // A copy runs as whoever asks for it, and nobody else's environment or guests may come along.
  const bool is_own = call.caller.name == call.subject.workload.user;
  WorkloadSpec spec =
      TRY(spec_of_subject(call, is_own ? environment : CapturedEnvironment::without));
  spec.name = TRY(fresh_name(call, spec.name));
  spec.hold = false;
  for (Sharing* sharing : sharings_in(spec)) {
    if (!is_own) *sharing = {};
  }
  return spec;
}

}  // namespace drover::api
