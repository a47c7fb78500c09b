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

Result<> fill(const Call& call, WorkloadSpec spec, const control::Owner& owner,
              StagedWorkload& staged) {
  const files::WorkDirs& work_dirs = call.services.work_dirs;
  if (staged.has_directory) {
    const Bytes limit = call.services.control.config()->limits.unpacked_size;
    if (const auto renamed = TRY(work_dirs.stage(staged.place, owner.name, spec.inputs, limit))) {
      staged.terms.warnings.push_back(formatted(
          "inputs: {} is the log's name, so that input is now {}", combined_output_name, *renamed));
    }
  }
  const std::string real_work_dir = TRY(work_dirs.check(spec, staged.place));
  staged.submission =
      control::submission_of(std::move(spec), staged.terms, owner, staged.place.uuid);
  call.services.secrets.seal_environment(staged.submission.spec);
  if (std::string host = Home::uuid_in(real_work_dir); !host.empty()) {
    staged.submission.spec.host_uuid = std::move(host);
  }
  return {};
}

}  // namespace

Result<StagedWorkload> stage_workload(Call& call, WorkloadSpec spec) {
  StagedWorkload staged{.terms = TRY(admit(call, spec))};
  call.audit->name_project(spec.project);
  TRY(resolve_dependencies(call, spec));
  TRY(vet(call, spec, staged.terms));
  TRY(files::room_for_new_work(call.services.home));
  const control::Owner owner = TRY(caller_as_owner(call));
  const Handover& handover = staged.terms.handover;
  staged.place = {new_uuid(), handover.kubernetes ? no_account : owner.uid, handover.shared_dir};
  staged.has_directory = files::WorkDirs::needs_staging(staged.place, spec);
  Result<> filled = fill(call, std::move(spec), owner, staged);
  if (filled) return staged;
  unstage(call, staged, false);
  return fail(with_pools_left_out(std::move(filled.error()), staged.terms));
}

void unstage(const Call& call, const StagedWorkload& staged, bool was_committed) {
  if (!staged.has_directory) return;
  if (was_committed) return call.services.work_dirs.keep(staged.place.uuid);
  (void)call.services.work_dirs.remove(staged.place);
}

Result<Accepted> submit_workload(Call& call, WorkloadSpec spec) {
  StagedWorkload staged = TRY(stage_workload(call, std::move(spec)));
  Result<Accepted> accepted = call.commit(
      {loads_for(staged.submission.waits),
       [&](State& state) { return state.submit(std::move(staged.submission)); }, call.receipt});
  unstage(call, staged, accepted.has_value());
  return with_warnings(std::move(accepted), staged.terms);
}

Result<Accepted> with_warnings(Result<Accepted> accepted, const Terms& terms) {
  if (!accepted) return fail(with_pools_left_out(std::move(accepted.error()), terms));
  accepted->warnings.insert(accepted->warnings.begin(), terms.warnings.begin(),
                            terms.warnings.end());
  return accepted;
}

}  // namespace drover::api
