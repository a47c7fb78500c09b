#include "engines/gang.h"

#include <algorithm>

#include "base/text.h"

namespace drover::engines {
namespace {

using Kind = Observation::Kind;

/// A pod that is stopped sooner than this, since another could not be launched, has done no work.
constexpr Duration launch_time = 250ms;

TimePoint moment_of_end(const Observation& exit) {
  return exit.command_ended_at.value_or(exit.finished_at);
}

std::string said_of_pod(std::size_t rank, std::size_t size, const std::string& message) {
  return size == 1 ? message : formatted("Pod {}: {}", rank, message);
}

}  // namespace

std::string key_of_pod(const std::string& attempt, std::size_t rank) {
  return rank == 0 ? attempt : formatted("{}+{}", attempt, rank);
}

std::pair<std::string, std::size_t> split_pod_key(const std::string& key) {
  const auto plus = key.find('+');
  if (plus == std::string::npos) return {key, 0};
  return {key.substr(0, plus), parse_integer(key.substr(plus + 1)).value_or(0)};
}

Gang::Gang(std::string key, std::size_t size, bool has_started)
    : key_(std::move(key)), seats_(size), latest_(size), has_started_(has_started) {}

void Gang::seat(std::vector<Seat> seats) {
  if (seats.size() == size()) seats_ = std::move(seats);
}

Gang::Reaction Gang::hear(std::size_t rank, Observation seen) {
  if (rank >= size()) return {};
  if (seen.kind == Kind::absent && has_started_) {
    seen = {.kind = Kind::exited,
            .message = "Its runner has gone, and so have the runner's records",
            .finished_at = now(),
            .reason = Reason::NodeFailure};
  }
  if (!has_exited(rank)) latest_[rank] = std::move(seen);
  return react();
}

Gang::Reaction Gang::stop() {
  if (!is_ending_) was_stopped_ = true;
  return react();
}

std::optional<Observation> Gang::sum_up(std::vector<Observation> pods) {
  if (pods.size() == size()) std::ranges::move(pods, latest_.begin());
  return report();
}

std::vector<std::size_t> Gang::take_unstarted() {
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 0; rank < size() && !is_ending_; ++rank) {
    if (latest_[rank] && latest_[rank]->kind != Kind::absent) continue;
    latest_[rank].reset();
    ranks.push_back(rank);
  }
  return ranks;
}

bool Gang::has_exited(std::size_t rank) const {
  return latest_[rank] && latest_[rank]->kind == Kind::exited;
}

bool Gang::is_work_over() const {
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (seats_[rank].works() && !has_exited(rank)) return false;
  }
  return true;
}

/// A pod that only helps the others has not failed if it ends after them, or at their time limit.
std::optional<std::size_t> Gang::first_failure() const {
  TimePoint work_ended = is_work_over() ? TimePoint::min() : TimePoint::max();
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (!seats_[rank].works() || !has_exited(rank)) continue;
    work_ended = std::max(work_ended, moment_of_end(*latest_[rank]));
  }
  std::optional<std::size_t> first;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (!has_exited(rank)) continue;
    const Observation& exit = *latest_[rank];
    if (!exit.reason || exit.reason == Reason::Cancelled) continue;
    if (!seats_[rank].works() &&
        (exit.reason == Reason::TimeLimit || moment_of_end(exit) > work_ended)) {
      continue;
    }
    if (!first || moment_of_end(exit) < moment_of_end(*latest_[*first])) first = rank;
  }
  return first;
}

Gang::Reaction Gang::react() {
  Reaction reaction;
  const bool was_ending = is_ending_;
  is_ending_ = is_ending_ || was_stopped_ || is_work_over() || first_failure();
  for (std::size_t rank = 0; rank < size() && is_ending_; ++rank) {
    if (latest_[rank] && latest_[rank]->kind == Kind::absent) {
      latest_[rank] = {.kind = Kind::exited, .finished_at = now(), .reason = Reason::Cancelled};
    }
    if (!was_ending && !has_exited(rank)) reaction.to_stop.push_back(rank);
  }
  reaction.report = report();
  return reaction;
}

std::optional<Observation> Gang::report() const {
  Observation whole{.kind = Kind::exited, .key = key_};
  std::optional<std::size_t> troubled;
  std::optional<std::size_t> held;
  std::optional<std::size_t> ailing;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (!latest_[rank]) return std::nullopt;
    const Observation& seen = *latest_[rank];
    if (seen.kind == Kind::started || seen.kind == Kind::debugging) {
      whole.kind = Kind::started;
    } else if (seen.kind != Kind::exited && (!troubled || seen.kind != Kind::preparing)) {
      troubled = rank;
    }
    if (seen.kind == Kind::debugging &&
        (!held || moment_of_end(seen) < moment_of_end(*latest_[*held]))) {
      held = rank;
    }
    if (seen.kind == Kind::started && seen.reason && !ailing) ailing = rank;
    if (seen.started_at) {
      whole.started_at = std::min(whole.started_at.value_or(*seen.started_at), *seen.started_at);
    }
    whole.pods.push_back({seats_[rank].host, seen.exit_code});
  }
  whole.engine_id = latest_[0]->engine_id;
  whole.until = latest_[0]->until;
  // Once another pod has failed for good, the hold is being cut short.
  if (held && !is_ending_) {
    whole.kind = Kind::debugging;
    whole.until = latest_[*held]->until;
    tell_of(*held, true, whole);
  } else if (troubled) {
    const Observation& seen = *latest_[*troubled];
    whole.kind = seen.kind;
    if (!seen.message.empty()) whole.message = said_of_pod(*troubled, size(), seen.message);
    if (whole.kind != Kind::unreachable) whole.started_at.reset();
  } else if (whole.kind == Kind::exited) {
    measure(whole);
    describe_exit(whole);
  } else if (ailing) {
    whole.reason = latest_[*ailing]->reason;
    whole.message = said_of_pod(*ailing, size(), latest_[*ailing]->message);
  }
  return whole;
}

/// A helper adds the time that it took to stop, but not any time that it waited to be told.
void Gang::measure(Observation& whole) const {
  TimePoint work_ended;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (seats_[rank].works()) work_ended = std::max(work_ended, latest_[rank]->finished_at);
  }
  whole.finished_at = work_ended;
  whole.used.resize(size());
  for (std::size_t rank = 0; rank < size(); ++rank) {
    const Observation& exit = *latest_[rank];
    whole.lost_output += exit.lost_output;
    whole.used[rank] = exit.used.empty() ? std::nullopt : exit.used[0];
    whole.did_work = whole.did_work || exit.did_work;
    if (!exit.exit_code || !exit.started_at || exit.reason == Reason::LaunchFailure) continue;
    const TimePoint told = std::max(work_ended, exit.stopped_at.value_or(exit.finished_at));
    whole.finished_at = std::max(whole.finished_at, work_ended + (exit.finished_at - told));
    if (seats_[rank].duty != Duty::idles && exit.finished_at - *exit.started_at > launch_time) {
      whole.did_work = true;
    }
  }
}

void Gang::describe_exit(Observation& whole) const {
  std::optional<std::size_t> cancelled;
  std::optional<std::size_t> last;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (!seats_[rank].works()) continue;
    const Observation& exit = *latest_[rank];
    if (!cancelled && exit.reason == Reason::Cancelled) cancelled = rank;
    if (!last || exit.finished_at >= latest_[*last]->finished_at) last = rank;
  }
  // A pod may fail because its peer heard of a stop before it did.
  const auto failed = was_stopped_ && cancelled ? std::nullopt : first_failure();
  tell_of(failed.value_or(cancelled.value_or(last.value_or(0))), failed.has_value(), whole);
  for (const std::optional<Observation>& pod : latest_) {
    if (whole.results.empty()) whole.results = pod->results;
    if (whole.warning.empty()) whole.warning = pod->warning;
  }
  if (whole.message.find(whole.warning) == std::string::npos) {
    whole.message += ". Warning: " + whole.warning;
  }
}

/// Makes one pod's end that of the whole.
void Gang::tell_of(std::size_t rank, bool has_failed, Observation& whole) const {
  const Observation& telling = *latest_[rank];
  whole.exit_code = telling.exit_code;
  whole.signal = telling.signal;
  whole.reason = telling.reason;
  whole.message = telling.message;
  if (!has_failed || telling.reason == Reason::TimeLimit || telling.reason == Reason::Idle) return;
  whole.pods[rank].failed_first = true;
  if (rank == 0 && std::ranges::count_if(seats_, &Seat::works) == 1) return;
  whole.message = formatted("Pod {} failed first. {}", rank, telling.message);
}

}  // namespace drover::engines
