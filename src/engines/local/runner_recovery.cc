// RunnerPool's search for pods after a restart, and for the fate of a runner that has gone quiet.

#include <fcntl.h>

#include <algorithm>

#include "base/log.h"
#include "base/mapping.h"
#include "engines/local/launch.h"
#include "engines/local/runner_pool.h"
#include "os/file.h"
#include "protocol/records.h"

namespace drover::engines::local {
namespace {

using Kind = Observation::Kind;

constexpr Duration probe_interval = 250ms;

/// How long past its grace period a pod on another host has to answer a stop.
constexpr Duration remote_patience = 1min;

/// The records do not say whether a set-up was complete.
std::optional<TimePoint> start_in(const protocol::Claim& claim) {
  return claim.private_dir.empty() ? std::optional(claim.started_at) : std::nullopt;
}

Observation node_failure(const std::string& key, std::string message,
                         std::optional<TimePoint> started_at) {
  return {.kind = Kind::exited,
          .key = key,
          .message = std::move(message),
          .started_at = started_at,
          .finished_at = now(),
          .reason = Reason::NodeFailure};
}

}  // namespace

std::string RunnerPool::handle() const {
  return formatted("1 {} {}", boot_, home_is_shared_ ? host_ : "-");
}

void RunnerPool::recover(const std::vector<KnownPod>& known) {
  for (auto& [key, pod] : pods_) pod.is_stray = true;
  for (const KnownPod& wanted : known) {
    const auto [entry, is_new] = pods_.try_emplace(wanted.key);
    Pod& pod = entry->second;
    pod.is_stray = false;
    if (is_new) pod.sought_handle = wanted.handle;
    if (pod.latest) report_(*pod.latest);
    if (wanted.stopping) stop(wanted.key);
  }
  for (const auto& [key, pod] : pods_) {
    if (!pod.is_stray) continue;
    stop(key);
    if (pod.latest) tell(*pod.latest);
  }
  is_searching_ = true;
  look_for_runners();
}

void RunnerPool::look_for_runners() {
  if (!has_listed_) {
    const auto bases = files_.list();
    if (!bases) {
      log_warning(bases.error().message);
      return loop_.after(1s, [this] { look_for_runners(); });
    }
    // All are entered first, so that the search cannot conclude before each has been heard.
    std::vector<std::string> found;
    for (const std::string& base : *bases) {
      if (runners_.try_emplace(base).second) found.push_back(base);
    }
    has_listed_ = true;
    for (const std::string& base : found) probe(base);
    (void)add_idle_runner();  // So that the first pod need not wait for one.
  }
  conclude_search();
}

void RunnerPool::probe(const std::string& base) {
  auto connection = connect_to_runner(base);
  if (connection && *connection) {
    runners_.at(base).has_reported = false;
    return attach(base, std::move(**connection));
  }
  if (!connection || !settle_from_records(base)) {
    loop_.after(probe_interval, [this, base] {
      if (runners_.contains(base)) probe(base);
    });
  }
  conclude_search();
}

/// For a runner that does not listen on this host. False if it has to be looked at again.
bool RunnerPool::settle_from_records(const std::string& base) {
  const auto state = read_runner_records(base);
  if (!state) return false;
  Runner& runner = runners_.at(base);
  runner.has_reported = true;
  if (state->claim) runner.claim = state->claim;

  // A reused runner's records may still be those of its previous pod.
  const bool has_pod =
      state->claim && (runner.key.empty() ? !state->exit || pods_.contains(state->claim->key)
                                          : runner.key == state->claim->key);
  if (!has_pod) {
    requeue_unclaimed(runner);
    clear_away_runner(base, runner.claim);
    drop(base);
    dispatch();
    return true;
  }

  const protocol::Claim& claim = *state->claim;
  const Pod& pod = adopt(base, claim.key);
  if (state->exit) {
    runner.samples = os::read_file(protocol::backlog_path(base))
                         .and_then([](const std::string& json) {
                           return from_own_json<std::vector<protocol::Sample>>(json);
                         })
                         .value_or(std::vector<protocol::Sample>());
    pass_on_samples(runner);
    tell(observation_of(*state));
  } else if (!pod.latest || pod.latest->kind != Kind::exited) {
    if (is_out_of_reach(base, claim)) return false;
    // It may have recorded an exit and ended since its records were read.
    const auto later = read_runner_records(base);
    if (!later || later->exit || !kill_remains(claim)) return false;
    const char* cause =
        claim.cgroups.empty()
            ? "Its runner died. With no cgroup, only those of its processes that "
              "kept their environment were killed"
            : "Its runner ended without recording an exit; any processes left were killed";
    tell(node_failure(claim.key, claim.boot == boot_ ? cause : "Its machine went down while it ran",
                      start_in(claim)));
  }
  runner.has_ended = true;
  return true;
}

/// Whether a runner that does not answer may be alive. With a home on a network file system, the
/// server may have moved and left it behind.
bool RunnerPool::is_out_of_reach(const std::string& base, const protocol::Claim& claim) {
  const bool is_elsewhere = home_is_shared_ && claim.host != host_;
  if (!is_elsewhere && !is_runner_process(base, claim)) return false;
  Runner& runner = runners_.at(base);
  const Pod& pod = pods_.at(claim.key);
  if (!pod.latest || pod.latest->kind != Kind::unreachable) {
    const std::string why =
        is_elsewhere ? formatted("It runs on {}, and the server is now on {}", claim.host, host_)
                     : "Its runner lives, but does not listen in this home";
    tell({.kind = Kind::unreachable,
          .key = claim.key,
          .message = why,
          .started_at =
              pod.latest && pod.latest->started_at ? pod.latest->started_at : start_in(claim)});
  }
  const auto moment = os::EventLoop::Clock::now();
  if (pod.stop_wanted && !runner.give_up_at &&
      os::open_file(protocol::stop_path(base), O_WRONLY | O_CREAT)) {
    runner.give_up_at = moment + claim.grace_period + remote_patience;
  }
  return !runner.give_up_at || moment < *runner.give_up_at;
}

RunnerPool::Pod& RunnerPool::adopt(const std::string& base, const std::string& key) {
  const auto [entry, is_new] = pods_.try_emplace(key);
  Pod& pod = entry->second;
  if (is_new) pod.is_stray = pod.stop_wanted = true;
  pod.runner = base;
  pod.sought_handle.reset();
  runners_.at(base).key = key;
  return pod;
}

/// Once every runner has said what it claimed, a pod that none of them has never started.
void RunnerPool::conclude_search() {
  const auto has_reported = [](const auto& entry) { return entry.second.has_reported; };
  if (!is_searching_ || !has_listed_ || !std::ranges::all_of(runners_, has_reported)) return;
  is_searching_ = false;
  for (auto entry = pods_.begin(); entry != pods_.end();) {
    const auto& [key, pod] = *entry;
    if (!pod.sought_handle) {
      ++entry;
      continue;
    }
    // Unless the machine has rebooted, or is another: a claim may then have been lost.
    report_(*pod.sought_handle == handle()
                ? Observation{.kind = Kind::absent, .key = key}
                : node_failure(key, "Its machine went down as it was starting", std::nullopt));
    entry = pods_.erase(entry);
  }
}

}  // namespace drover::engines::local
