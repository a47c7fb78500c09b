#include "api/submission.h"

#include "api/audited_call.h"
#include "api/intake.h"
#include "api/vetting.h"
#include "base/random.h"
#include "base/text.h"
#include "control/dependencies.h"
#include "files/disk.h"

namespace drover::api {
namespace {

using control::Accepted;
using control::loads_for;
using control::State;

Result<Accepted> stage_and_commit(Call& call, WorkloadSpec spec, const control::Owner& owner,
                                  const files::WorkPlace& place, Terms& terms) {
  const files::WorkDirs& work_dirs = call.services.work_dirs;
  if (files::WorkDirs::needs_staging(place, spec)) {
    const Bytes limit = call.services.control.config()->limits.unpacked_size;
    if (const auto renamed = TRY(work_dirs.stage(place, owner.name, spec.inputs, limit))) {
      terms.warnings.push_back(formatted("inputs: {} is the log's name, so that input is now {}",
                                         combined_output_name, *renamed));
    }
  }
  const std::string real_work_dir = TRY(work_dirs.check(spec, place));
  control::Submission submission =
      control::submission_of(std::move(spec), terms, owner, place.uuid);
  call.services.secrets.seal_environment(submission.spec);
  if (std::string host = Home::uuid_in(real_work_dir); !host.empty()) {
    submission.spec.host_uuid = std::move(host);
  }
  return call.commit({loads_for(submission.waits),
                      [&](State& state) { return state.submit(std::move(submission)); },
                      call.receipt});
}

}  // namespace

Result<Accepted> submit_workload(Call& call, WorkloadSpec spec) {
  Terms terms = TRY(admit(call, spec));
  call.audit->name_project(spec.project);
  TRY(resolve_dependencies(call, spec));
  TRY(vet(call, spec, terms));
  TRY(files::room_for_new_work(call.services.home));
  const control::Owner owner = TRY(caller_as_owner(call));
  const files::WorkPlace place{new_uuid(), terms.handover.kubernetes ? no_account : owner.uid,
                               terms.handover.shared_dir};
  const bool is_staged = files::WorkDirs::needs_staging(place, spec);
  Result<Accepted> accepted = stage_and_commit(call, std::move(spec), owner, place, terms);
  if (is_staged && accepted) call.services.work_dirs.keep(place.uuid);
  if (is_staged && !accepted) (void)call.services.work_dirs.remove(place);
  return with_warnings(std::move(accepted), terms);
}

Result<Accepted> with_warnings(Result<Accepted> accepted, const Terms& terms) {
  if (!accepted) return fail(with_pools_left_out(std::move(accepted.error()), terms));
  accepted->warnings.insert(accepted->warnings.begin(), terms.warnings.begin(),
                            terms.warnings.end());
  return accepted;
}

}  // namespace drover::api
