#include "runner/probes/prober.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/probes/check.h"

namespace drover::runner::probes {
namespace {

constexpr std::int64_t most_output = 500;

/// With its group, which it may not have made yet.
void kill_check(pid_t child) {
  ::kill(child, SIGKILL);
  ::kill(-child, SIGKILL);
}

std::string end_of(const Fd& output) {
  const std::int64_t start =
      std::max<std::int64_t>(os::size_of(output.get()).value_or(0) - most_output, 0);
  return printable(trim(os::read_at(output.get(), start, most_output).value_or("")));
}

}  // namespace

Prober::Prober(const protocol::Probes& probes, const protocol::Launch& launch,
               const os::Cgroup& cgroup)
    : launch_(launch), cgroup_(cgroup), health_(probes, Clock::now()) {}

Prober::~Prober() {
  for (const auto& [kind, check] : checks_) kill_check(check.child);
}

std::optional<Clock::time_point> Prober::deadline_of(Kind kind) const {
  const auto check = checks_.find(kind);
  if (check == checks_.end() || check->second.is_late) return health_.due(kind);
  return check->second.began + health_.probe(kind).timeout;
}

std::optional<Clock::time_point> Prober::deadline() const {
  std::optional<Clock::time_point> next;
  for (const Kind kind : all_kinds) {
    if (const auto due = deadline_of(kind)) next = std::min(next.value_or(*due), *due);
  }
  return next;
}

void Prober::advance() {
  for (const Kind kind : all_kinds) {
    const auto due = deadline_of(kind);
    if (!due || Clock::now() < *due) continue;
    const auto found = checks_.find(kind);
    if (found == checks_.end()) {
      start(kind);
      continue;
    }
    // One that even KILL does not end, as on a lost file server, fails again each period.
    Check& check = found->second;
    check.is_late = true;
    check.began = Clock::now();
    kill_check(check.child);
    const Duration timeout = health_.probe(kind).timeout;
    note(kind, check, "it took longer than " + format_duration(timeout));
  }
}

void Prober::start(Kind kind) {
  Check check{.output = Fd(::memfd_create("probe", MFD_CLOEXEC)), .began = Clock::now()};
  check.child = check.output ? ::fork() : -1;
  if (check.child == 0) run_check(health_.probe(kind), launch_, cgroup_, check.output.get());
  if (check.child < 0) {
    return note(kind, check, fail_errno("cannot start a process").value().message);
  }
  checks_[kind] = std::move(check);
}

void Prober::on_child_ended(pid_t child, int status) {
  const auto found =
      std::ranges::find(checks_, child, [](const auto& one) { return one.second.child; });
  if (found == checks_.end()) return;
  const Kind kind = found->first;
  const Check check = std::move(found->second);
  checks_.erase(found);
  ::kill(-child, SIGKILL);
  if (check.is_late) return;
  if (status == 0) return note(kind, check, "");
  // A command's output goes only to the log, which fewer people may read than a message.
  const bool is_command = health_.probe(kind).is_command();
  const std::string words = is_command ? "" : end_of(check.output);
  note(kind, check,
       words.empty() ? formatted("it exited with code {}", os::exit_code_of(status)) : words);
}

void Prober::note(Kind kind, const Check& check, const std::string& fault) {
  const bool was_healthy = health_.unhealthy().empty();
  health_.note(kind, check.began, fault);
  if (was_healthy && !health_.unhealthy().empty() && health_.probe(kind).is_command()) {
    last_output_ = end_of(check.output);
  }
}

}  // namespace drover::runner::probes
