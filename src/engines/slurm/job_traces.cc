#include "engines/slurm/job_traces.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/text.h"
#include "engines/gang.h"
#include "engines/pod_launch.h"
#include "engines/slurm/job_plan.h"
#include "model/limits.h"
#include "os/file.h"
#include "protocol/job.h"
#include "protocol/records.h"

namespace drover::engines::slurm {
namespace {

constexpr std::size_t longest_header = 1U << 20U;
constexpr std::int64_t longest_output = 2000;
constexpr std::size_t most_output_lines = 10;
constexpr std::size_t longest_message = 800;
constexpr std::size_t longest_progress = 16U << 10U;
constexpr std::size_t longest_host = 255;
constexpr std::int64_t most_lost_output = INT64_MAX / limits::nodes;

/// What the owner can bring about, unlike a fault of the file system.
bool is_owners_doing(int reason) {
  return reason == ENOENT || reason == ENOTDIR || reason == ELOOP || reason == EACCES;
}

Failure unreadable(const std::string& path, int reason) {
  return fail(ErrorCode::Unavailable, fail_errno("cannot read " + path, reason).value().message);
}

Result<std::optional<struct stat>> status_of(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return status;
  if (is_owners_doing(errno)) return std::nullopt;
  return unreadable(path, errno);
}

Result<std::optional<TimePoint>> changed_at(const std::string& path) {
  const auto status = TRY(status_of(path));
  if (!status) return std::nullopt;
  return TimePoint(status->st_ctim.tv_sec * 1s + status->st_ctim.tv_nsec / 1'000'000 * 1ms);
}

Result<std::string> last_lines_of(const std::string& path) {
  const Fd file = TRY(open_plain(path));
  if (!file) return "";
  const std::int64_t start =
      std::max<std::int64_t>(0, TRY(os::size_of(file.get())) - longest_output);
  const std::string text = TRY(os::read_at(file.get(), start, longest_output));
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) lines.push_back(printable(trim(line)));
  }
  if (start > 0 && lines.size() > 1) lines.erase(lines.begin());
  while (lines.size() > most_output_lines) lines.erase(lines.begin());
  return join(lines, "\n");
}

/// Keeps only what the server uses, and that within bounds.
void tame(protocol::Exit& exit) {
  exit.key.clear();
  exit.message = printable(exit.message.substr(0, longest_message));
  exit.exit_code = std::clamp(exit.exit_code, 0, 255);
  exit.signal = std::clamp(exit.signal, 0, NSIG - 1);
  exit.lost_output = std::clamp<std::int64_t>(exit.lost_output, 0, most_lost_output);
}

protocol::State tamed(protocol::State state) {
  if (!state.claim) return {};
  state.claim = {.host = printable(state.claim->host.substr(0, longest_host)),
                 .started_at = state.claim->started_at,
                 .private_dir = state.claim->private_dir.substr(0, longest_host)};
  if (state.exit) tame(*state.exit);
  return state;
}

Result<std::optional<protocol::Progress>> read_progress(const std::string& base) {
  const Fd file = TRY(open_plain(protocol::progress_path(base)));
  if (!file) return std::nullopt;
  auto progress =
      from_own_json<protocol::Progress>(TRY(os::read_at(file.get(), 0, longest_progress)));
  if (!progress) return std::nullopt;
  progress->message = printable(progress->message.substr(0, longest_message));
  progress->unready = printable(progress->unready.substr(0, longest_message));
  if (progress->failure) tame(*progress->failure);
  return std::move(*progress);
}

Result<protocol::State> look_at_pod(const std::string& base, Findings& findings) {
  const auto claimed_at = TRY(changed_at(protocol::claim_path(base)));
  if (!claimed_at) return protocol::State{};
  findings.claimed_at = std::min(findings.claimed_at.value_or(*claimed_at), *claimed_at);
  const Fd records = TRY(open_plain(protocol::records_path(base)));
  if (!records) return protocol::State{};
  protocol::State state = tamed(TRY(protocol::read_records(records.get())));
  if (state.exit) {
    findings.exited_at =
        std::max(findings.exited_at, TRY(changed_at(protocol::records_path(base))));
  } else if (findings.has_setup || findings.has_later_progress) {
    state.progress = TRY(read_progress(base));
  }
  return state;
}

Gang gang_of(const std::vector<PodFindings>& pods) {
  Gang gang("", pods.size(), true);
  std::vector<Gang::Seat> seats;
  seats.reserve(pods.size());
  for (const auto& [works, state] : pods) {
    seats.push_back({state.claim ? state.claim->host : "", works ? Duty::works : Duty::serves});
  }
  gang.seat(std::move(seats));
  return gang;
}

std::optional<Observation> standing_of(const Findings& findings) {
  using Kind = Observation::Kind;
  if (findings.pods.empty() || (!findings.has_setup && !findings.has_later_progress)) {
    return std::nullopt;
  }
  std::vector<Observation> pods;
  pods.reserve(findings.pods.size());
  for (const PodFindings& pod : findings.pods) {
    pods.push_back(pod.state.claim
                       ? observation_of(pod.state)
                       : Observation{.kind = findings.has_setup ? Kind::preparing : Kind::started});
  }
  auto whole = pods.size() == 1 ? pods[0] : gang_of(findings.pods).sum_up(std::move(pods));
  if (whole && whole->kind == Kind::started && !findings.has_later_progress) return std::nullopt;
  return whole;
}

std::optional<Observation> ending_of(const std::vector<PodFindings>& pods) {
  const auto is_awaited = [](const PodFindings& pod) { return pod.works && !pod.state.exit; };
  if (std::ranges::none_of(pods, &PodFindings::works) || std::ranges::any_of(pods, is_awaited)) {
    return std::nullopt;
  }
  if (pods.size() == 1) return observation_of(pods[0].state);

  Gang gang = gang_of(pods);
  const auto was_stopped = [](const PodFindings& pod) {
    return pod.state.exit && pod.state.exit->by_slurm;
  };
  std::vector<Observation> exits;
  exits.reserve(pods.size());
  for (const PodFindings& pod : pods) {
    exits.push_back(pod.state.exit ? observation_of(pod.state)
                                   : Observation{.kind = Observation::Kind::exited,
                                                 .reason = Reason::Cancelled});
  }
  if (std::ranges::any_of(pods, was_stopped)) gang.stop();
  return gang.sum_up(std::move(exits));
}

}  // namespace

Result<Fd> open_afresh(const std::string& directory) {
  Fd opened(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened && !is_owners_doing(errno)) return unreadable(directory, errno);
  return opened;
}

Result<Fd> open_plain(const std::string& path) {
  const auto listed = TRY(status_of(path));
  if (!listed || !S_ISREG(listed->st_mode)) return Fd();
  Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file && !is_owners_doing(errno)) return unreadable(path, errno);
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) file.reset();
  return file;
}

Result<std::optional<protocol::JobPlan>> read_header(const std::string& directory) {
  const Fd file = TRY(open_plain(protocol::plan_path(directory)));
  if (!file) return std::nullopt;
  const std::string text = TRY(os::read_at(file.get(), 0, longest_header));
  auto plan = from_own_json<protocol::JobPlan>(std::string_view(text).substr(0, text.find('\n')));
  if (!plan || plan->runners < 1 || plan->runners > limits::nodes) return std::nullopt;
  return std::move(*plan);
}

std::string released_path(const std::string& directory) {
  return directory + "/released";
}

Result<Findings> look_through(const JobPlace& place, int restart) {
  const std::string directory = place.directory();
  const Fd opened = TRY(open_afresh(directory));
  Findings findings;
  if (!opened) return findings;

  const std::string run = std::to_string(restart);
  findings.was_released = TRY(status_of(released_path(directory))).has_value();
  findings.checkpoint_at = TRY(changed_at(checkpoint_path(directory, run)));
  findings.slurm_output = TRY(last_lines_of(place.slurm_output()));
  const auto plan = TRY(read_header(directory));
  findings.has_setup = plan && plan->has_setup;
  findings.has_later_progress = plan && plan->has_later_progress;
  findings.pods.resize(plan ? static_cast<std::size_t>(plan->runners) : 1);
  for (std::size_t rank = 0; rank < findings.pods.size(); ++rank) {
    findings.pods[rank].state =
        TRY(look_at_pod(protocol::pod_base(directory, run, rank), findings));
  }
  if (!plan) {
    findings.pods.clear();
    return findings;
  }
  for (const int rank : plan->servers) {
    if (rank >= 0 && rank < plan->runners)
      findings.pods[static_cast<std::size_t>(rank)].works = false;
  }
  return findings;
}

Traces traces_in(const Findings& findings) {
  return {.was_released = findings.was_released,
          .claimed_at = findings.claimed_at,
          .exited_at = findings.exited_at,
          .ending = ending_of(findings.pods),
          .slurm_output = findings.slurm_output,
          .checkpoint_at = findings.checkpoint_at,
          .standing = standing_of(findings)};
}

}  // namespace drover::engines::slurm
