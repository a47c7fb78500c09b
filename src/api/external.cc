#include "api/external.h"

#include <string>
#include <string_view>

namespace drover::api {
namespace {

struct Refusal {
  std::string_view what;
  std::string hint;
};

Refusal refusal_of(Deed deed, std::int64_t id, const std::string& job) {
  const auto use = [](std::string_view command) {
    return formatted("use Slurm's own `{}`", command);
  };
  switch (deed) {
    case Deed::update: return {"cannot update it", use("scontrol update JobId=" + job + " ...")};
    case Deed::resume: return {"cannot resume it", "submit it again with Slurm's own `sbatch`"};
    case Deed::restart: return {"cannot restart it", use("scontrol requeue " + job)};
    case Deed::copy: return {"cannot copy it", "submit its script with Slurm's own `sbatch`"};
    case Deed::hold: return {"cannot hold it", use("scontrol hold " + job)};
    case Deed::release: return {"cannot release it", use("scontrol release " + job)};
    case Deed::exec:
      return {"cannot run a command in it", use("srun --overlap --jobid=" + job + " COMMAND")};
    case Deed::read_log: break;
  }
  return {"has no log of it",
          formatted("Slurm writes its output to slurm-{0}.out in its directory, unless `scontrol "
                    "show job {0}` gives another StdOut; try `drover tail {1} slurm-{0}.out`",
                    job, id)};
}

}  // namespace

Result<> refuse_if_external(const Call& call, Deed deed) {
  const Workload& workload = call.subject.workload;
  if (!workload.external) return {};
  const Run run = TRY(call.services.store.read(
      [&](store::Database& database) { return store::current_run(database, workload, 0); }));
  Refusal refusal = refusal_of(deed, workload.id, run.engine_id);
  return fail(deed == Deed::read_log ? ErrorCode::NotFound : ErrorCode::Unsupported,
              formatted("workload {} was submitted straight to Slurm, as job {}, so Drover {}",
                        workload.id, run.engine_id, refusal.what),
              std::move(refusal.hint));
}

}  // namespace drover::api
