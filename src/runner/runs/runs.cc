// The life of a run's directory over its attempts, and among the pods that share it.

#include "runner/runs/runs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/base64.h"
#include "base/glob.h"
#include "base/text.h"
#include "os/directories.h"
#include "os/file.h"
#include "runner/runs/borrowing.h"
#include "runner/runs/pruning.h"

namespace drover::runner::runs {
namespace {

using protocol::Launch;
using protocol::RunPlan;

constexpr Duration longest_wait = 10min;

/// It is there for as long as the next attempt must find the directory as it is. So a crash keeps
/// the directory too. It is empty during the attempt that made it.
std::string keeping_mark(const Launch& launch) {
  return launch.work_dir + ".keep";
}

std::string meeting_dir(const RunPlan& plan) {
  return formatted("{}/.meetings/{}", plan.own_dir, plan.meeting);
}

Result<> make_if_missing(const std::string& directory) {
  if (::mkdir(directory.c_str(), 0777) == 0 || errno == EEXIST) return {};
  if (errno != ENOENT) return fail_errno("cannot create " + printable(directory));
  TRY(make_if_missing(os::parent_of(directory)));
  if (::mkdir(directory.c_str(), 0777) == 0 || errno == EEXIST) return {};
  return fail_errno("cannot create " + printable(directory));
}

Result<> leave_word(const RunPlan& plan, std::string_view name) {
  TRY(make_if_missing(meeting_dir(plan)));
  TRY(os::open_file(formatted("{}/{}", meeting_dir(plan), name), O_WRONLY | O_CREAT));
  return {};
}

/// By listing, since NFS remembers that a name was missing.
std::vector<std::string> words_left(const RunPlan& plan) {
  (void)os::open_file(plan.own_dir, O_RDONLY | O_DIRECTORY);
  (void)os::open_file(os::parent_of(meeting_dir(plan)), O_RDONLY | O_DIRECTORY);
  return os::list_directory(meeting_dir(plan)).value_or(std::vector<std::string>());
}

Result<> await_first_pod(const RunPlan& plan) {
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  while (words_left(plan).empty()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return fail(ErrorCode::Unavailable, "pod 0 has not made the run's directory");
    }
    std::this_thread::sleep_for(20ms);
  }
  return {};
}

/// Says that this pod has succeeded. True for only one pod, and only once all have.
bool is_last_to_succeed(const RunPlan& plan) {
  if (plan.meeting.empty()) return true;
  const std::string meeting = meeting_dir(plan);
  if (!leave_word(plan, std::to_string(plan.rank))) return false;
  std::vector<std::string> ranks = words_left(plan);
  std::erase(ranks, "ready");
  if (std::ssize(ranks) < plan.workers) return false;
  std::ranges::sort(ranks);
  if (::unlink(formatted("{}/{}", meeting, ranks.front()).c_str()) != 0) return false;
  (void)os::remove_tree(meeting);
  return true;
}

/// A link on the way is replaced, never followed.
Result<> write_file(int top, const protocol::RunFile& file) {
  const std::vector<std::string> names = names_along(file.path);
  const auto content = from_base64(file.content);
  if (names.empty() || !content || std::ranges::count(names, "..") > 0) {
    return fail(ErrorCode::Invalid, "it is no file of the run's");
  }
  Fd directory = TRY(os::open_file_at(top, ".", O_RDONLY | O_DIRECTORY));
  for (std::size_t i = 0; i + 1 < names.size(); ++i) {
    ::unlinkat(directory.get(), names[i].c_str(), 0);
    ::mkdirat(directory.get(), names[i].c_str(), 0777);
    directory =
        TRY(os::open_file_at(directory.get(), names[i], O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  }
  ::unlinkat(directory.get(), names.back().c_str(), 0);
  const Fd made = TRY(os::open_file_at(directory.get(), names.back(), O_WRONLY | O_CREAT | O_EXCL,
                                       file.executable ? 0777 : 0666));
  return os::write_all(made.get(), *content);
}

Result<> make_or_keep(const Launch& launch) {
  const std::string& path = launch.work_dir;
  TRY(os::make_directories(launch.run->own_dir, 0700));
  TRY(make_if_missing(os::parent_of(path)));
  const bool is_kept = os::exists(keeping_mark(launch));
  if (!is_kept && os::exists(path)) {
    ::fchmodat(AT_FDCWD, path.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
    TRY(os::remove_tree(path));
  }
  const Fd mark = TRY(os::open_file(keeping_mark(launch), O_WRONLY | O_CREAT | O_NOFOLLOW));
  if (is_kept && ::ftruncate(mark.get(), 1) != 0) return fail_errno("cannot mark " + path);
  return make_if_missing(path);
}

/// TERM and KILL may have come from an engine before the runner heard of it.
bool has_failed_by_itself(const protocol::Exit& ending) {
  if (ending.cause != protocol::Cause::Exited) return false;
  return ending.out_of_memory ||
         (ending.exit_code != 128 + SIGTERM && ending.exit_code != 128 + SIGKILL);
}

/// After a failure: the next attempt starts afresh, unless that could lose a checkpoint.
void give_up_directory(const Launch& launch) {
  struct stat mark{};
  if (::lstat(keeping_mark(launch).c_str(), &mark) != 0 || mark.st_size > 0) return;
  if (!os::exists(launch.run->checkpoint_file)) ::unlink(keeping_mark(launch).c_str());
}

}  // namespace

Result<> lay_out(const Launch& launch) {
  const RunPlan& plan = *launch.run;
  if (!plan.meeting.empty() && plan.rank > 0) return await_first_pod(plan);
  TRY(make_or_keep(launch));
  const Fd directory = TRY(os::open_file(launch.work_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  for (const protocol::RunFile& file : plan.files) {
    const Result<> written = write_file(directory.get(), file);
    if (written) continue;
    return fail(written.error().code, formatted("cannot write the template {}: {}",
                                                quote(file.path), written.error().message));
  }
  TRY(borrow(launch));
  return plan.meeting.empty() ? Result<>() : leave_word(plan, "ready");
}

Findings tidy(const Launch& launch, const protocol::Exit& ending) {
  const RunPlan& plan = *launch.run;
  const bool has_succeeded =
      ending.cause == protocol::Cause::Exited && ending.exit_code == 0 && !ending.out_of_memory;
  if (!plan.works || (has_succeeded && !is_last_to_succeed(plan))) return {};

  Findings findings;
  if (has_run_directory(launch)) {
    const Loans loans = review_loans(launch, findings);
    if (!has_succeeded) {
      if (!findings.fault.empty()) findings.warnings.push_back(std::exchange(findings.fault, {}));
      if (has_failed_by_itself(ending)) give_up_directory(launch);
      return findings;
    }
    ::unlink(keeping_mark(launch).c_str());
    if (!findings.fault.empty()) return findings;
    give_back(loans);
  }
  if (has_succeeded && !plan.outputs.empty()) prune(launch, findings.warnings);
  return findings;
}

}  // namespace drover::runner::runs
