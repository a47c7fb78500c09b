#include "engines/slurm/vetting.h"

#include "engines/slurm/job_options.h"
#include "engines/slurm/refusals.h"
#include "model/home.h"
#include "os/own_directory.h"

namespace drover::engines::slurm {
namespace {

/// Long, since a look at a file system that hangs keeps a submission waiting.
constexpr Duration directory_memory = 10min;

}  // namespace

Result<> Vetting::check_directory(std::uint32_t uid, const std::string& shared_dir) {
  const std::string path = Home::in_shared(shared_dir, uid).root();
  {
    const std::scoped_lock lock(mutex_);
    if (Clock::now() < sound_until_[path]) return {};
  }
  Result<> made = os::ensure_own_directory(spawner_, TRY(accounts_.of_uid(uid)).identity, path);
  // A job waits for a file system that is full or away.
  if (!made && made.error().code != ErrorCode::Unavailable &&
      made.error().code != ErrorCode::NoSpace) {
    return fail(ErrorCode::Conflict, "the pool's workDir cannot be used: " + made.error().message,
                made.error().hint);
  }
  const std::scoped_lock lock(mutex_);
  sound_until_[path] = Clock::now() + directory_memory;
  return {};
}

Result<Verdict> Vetting::ask(const PodRequest& request, const PoolConfig& pool, Duration memory) {
  const std::string& shared_dir = request.handover.shared_dir;
  TRY(check_directory(request.uid, shared_dir.empty() ? pool.work_dir : shared_dir));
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
    const std::string& words = start.error().message;
    const char* event = tells_of_no_such_nodes(words)
                            ? "nodes that are down, drained or reserved are back"
                            : "Slurm takes more jobs";
    verdict.warnings.push_back(formatted("it waits until {}: {}", event, words));
  } else if (start.error().code == ErrorCode::Unavailable) {
    verdict.warnings.push_back("it waits until Slurm answers: " + start.error().message);
  } else {
    return fail(ErrorCode::Invalid, "Slurm refuses it: " + start.error().message,
                "change what it asks for; `drover pool list` and `drover queue list` show what the "
                "cluster has");
  }
  const std::scoped_lock lock(mutex_);
  accepted_[kind] = {Clock::now() + memory, verdict};
  return verdict;
}

}  // namespace drover::engines::slurm
