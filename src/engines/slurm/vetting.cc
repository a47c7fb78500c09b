#include "engines/slurm/vetting.h"

#include "engines/slurm/job_options.h"

namespace drover::engines::slurm {

Result<Verdict> Vetting::ask(const PodRequest& request, const PoolConfig& pool, Duration memory) {
  const Application job = application_for(request, pool, {});
  std::string kind = std::to_string(request.uid);
  for (const std::string& option : job.options) {
    if (!option.starts_with("--job-name") && !option.starts_with("--chdir")) kind += '\0' + option;
  }
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(accepted_, [](const auto& entry) { return entry.second.first < Clock::now(); });
    if (const auto known = accepted_.find(kind); known != accepted_.end())
      return known->second.second;
  }
  const auto start = client_.try_out(request.uid, job);
  Verdict verdict;
  if (start) {
    verdict.expected_start = *start;
  } else if (start.error().code == ErrorCode::Conflict) {
    verdict.warnings.push_back("it waits until Slurm takes more jobs: " + start.error().message);
  } else if (start.error().code == ErrorCode::Unavailable) {
    verdict.warnings.push_back("it waits until Slurm answers: " + start.error().message);
  } else {
    return fail(ErrorCode::Invalid, "Slurm refuses it: " + start.error().message,
                start.error().hint);
  }
  const std::scoped_lock lock(mutex_);
  accepted_[kind] = {Clock::now() + memory, verdict};
  return verdict;
}

}  // namespace drover::engines::slurm
