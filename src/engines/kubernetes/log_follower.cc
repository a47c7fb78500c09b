#include "engines/kubernetes/log_follower.h"

#include "base/log.h"
#include "base/text.h"
#include "engines/kubernetes/lookups.h"
#include "engines/kubernetes/pod_access.h"
#include "engines/kubernetes/stall_watch.h"
#include "net/http.h"

namespace drover::engines::kubernetes {
namespace {

using net::Clock;

constexpr Duration first_pause = 100ms;
constexpr Duration longest_pause = 5s;
constexpr Duration patience_at_end = 30s;  ///< With a node or a disk that fails.
constexpr Duration quiet_at_end = 3s;      ///< The kubelet looks at the container each second.
constexpr Duration longest_silence = 10min;
constexpr Duration status_lag = 250ms;

constexpr auto gap_note =
    "the node rotated this log while it was not being read, so output may be missing here";

std::string path_of(const kube::Container& container) {
  return kube::path_of("v1", "pods", container.name_space, container.pod);
}

}  // namespace

Result<LogFollower::Sighting> LogFollower::look() const {
  const Result<Value> pod = client_.get(path_of(source_.container));
  if (!pod && pod.error().code != ErrorCode::NotFound) return fail(pod.error());
  if (!pod || value_at(*pod, "metadata.uid").text != source_.pod_uid) return Sighting{};

  const std::string& name = source_.container.name;
  const Value* status = &item_with(value_at(*pod, "status.containerStatuses"), "name", name);
  if (!has(*status, "name"))
    status = &item_with(value_at(*pod, "status.initContainerStatuses"), "name", name);
  const bool may_restart =
      value_at(*pod, "spec.restartPolicy").text != "Never" ||
      has(item_with(value_at(*pod, "spec.initContainers"), "name", name), "restartPolicy") ||
      has(item_with(value_at(*pod, "spec.containers"), "name", name), "restartPolicy");
  const std::int64_t later =
      parse_integer(value_at(*status, "restartCount").text).value_or(0) - source_.restarts;
  const bool is_running = has(*status, "state.running");
  const bool is_terminated = has(*status, "state.terminated");

  // While a container waits to be restarted, its latest instance is also its "previous" one.
  Whereabouts whereabouts = Whereabouts::not_yet;
  if (later == 0 && is_running) {
    whereabouts = Whereabouts::running;
  } else if (later == 0 && has(*status, "containerID") &&
             (is_terminated || has(*status, "lastState.terminated"))) {
    whereabouts = Whereabouts::ended;
  } else if (later == 1 && (is_running || is_terminated)) {
    whereabouts = Whereabouts::previous;
  } else if (later > 1 ||
             (later == 1 && value_at(*status, "state.waiting.reason").text.ends_with("BackOff"))) {
    whereabouts = Whereabouts::gone;
  }
  return Sighting{whereabouts, may_restart};
}

/// A request names no instance, and the kubelet knows of a restart before the API server does.
Result<> LogFollower::confirm(const Sighting& before, const net::StopSignal& stop) const {
  if (!before.may_restart) return {};
  if (!stop.sleep(status_lag)) return fail(ErrorCode::Unavailable, "it was interrupted");
  const Sighting after = TRY(look());
  const auto is_latest = [](Whereabouts where) {
    return where == Whereabouts::running || where == Whereabouts::ended;
  };
  // If the pod itself has gone meanwhile, this reply is all that is left.
  if (!after.may_restart || after.whereabouts == before.whereabouts ||
      (is_latest(after.whereabouts) && is_latest(before.whereabouts))) {
    return {};
  }
  return fail(ErrorCode::Conflict, "the container was restarted");
}

/// Not at the first byte, so that the kubelet has reached the end of the file before more comes.
void LogFollower::count_served(std::int64_t bytes, const net::StopSignal& stop) {
  constexpr std::int64_t enough = protocol::kubernetes::most_unread_output / 4 * 3;
  const bool was_enough = std::exchange(served_, served_ + bytes) >= enough;
  if (was_enough || served_ < enough || !source_.awaits_reader) return;
  // If this fails, the runner goes on by itself a little later.
  (void)announce_reader(client_, {source_.container.name_space, source_.container.pod}, stop);
}

Result<> LogFollower::read(LogCopy& copy, const Sighting& sighting, bool follows,
                           bool is_last_try) {
  const auto stop = std::make_shared<net::StopSignal>();
  {
    const std::scoped_lock lock(mutex_);
    if (is_abandoned_ || !is_reachable_) stop->raise();
    following_ = stop;
    follows_ = follows;
    heard_at_ = Clock::now();
  }
  net::Fields query{{"container", source_.container.name}, {"timestamps", "true"}};
  const std::string log = path_of(source_.container) + "/log?";
  StallWatch stall(client_, log + net::encode_query(query), *stop);
  if (follows) query.emplace_back("follow", "true");
  if (sighting.whereabouts == Whereabouts::previous) query.emplace_back("previous", "true");
  if (std::string since = copy.mark().position.since(); !since.empty()) {
    query.emplace_back("sinceTime", std::move(since));
  }

  LogLines lines(copy.mark().position);
  // The node keeps what a full disk cannot take. Only at the last try is that counted as lost.
  const auto keep = [&](const LogLines::Output& output) -> Result<> {
    if (unwritten_ == 0) {
      const bool has_gap = output.follows_gap && !is_at_rotation_;
      Result<> kept = copy.append(has_gap ? gap_note : "", output.bytes, lines.position());
      if (kept && !output.bytes.empty()) is_at_rotation_ = false;
      if (kept || !is_last_try) return kept;
    }
    unwritten_ += std::ssize(output.bytes);
    return {};
  };
  const auto take = [&](std::string_view bytes) -> Result<> {
    stall.begin_piece();
    TRY(bytes.empty() ? confirm(sighting, *stop) : keep(lines.feed(bytes)));
    if (follows && !bytes.empty()) {
      count_served(std::ssize(bytes), *stop);
      stall.end_piece(copy.mark().output, lines.position().nanoseconds);
    }
    const std::scoped_lock lock(mutex_);
    heard_at_ = Clock::now();
    return {};
  };
  const Result<> streamed = client_.stream(log + net::encode_query(query), take, *stop,
                                           follows ? longest_silence : patience_at_end);
  is_at_rotation_ = stall.has_cut() || (is_at_rotation_ && streamed);
  const bool was_cut_when_quiet = follows && stop->raised();
  if (!was_cut_when_quiet) TRY(streamed);
  return follows ? Result<>() : keep(lines.finish());
}

/// Gives the note that is to end the log, if any.
std::optional<std::string> LogFollower::copy_all(LogCopy& copy) {
  bool was_read_to_end = false;
  net::Deadline last_try = net::never;
  for (Duration wait = first_pause;; wait = std::min(2 * wait, longest_pause)) {
    std::unique_lock lock(mutex_);
    if (is_abandoned_) return std::nullopt;
    if (!is_reachable_) return "";
    const bool is_finished = is_finished_;
    lock.unlock();

    const Result<Sighting> sighting = look();
    // The node keeps the log for as long as the API server is away, so that is waited out.
    const bool is_away = !sighting && sighting.error().code == ErrorCode::Unavailable;
    last_try =
        is_away || !is_finished ? net::never : std::min(last_try, Clock::now() + patience_at_end);
    const bool is_last_try = Clock::now() >= last_try;
    const Whereabouts where = sighting ? sighting->whereabouts : Whereabouts::not_yet;
    if (where == Whereabouts::gone) {
      if (was_read_to_end || copy.mark().output == 0) return "";
      return "the container was removed while this log was not being read, so its end may be "
             "missing";
    }
    Result<> outcome = sighting.map([](const Sighting& /*unused*/) {});
    if (where != Whereabouts::not_yet) {
      // A followed reply also ends in good order when the kubelet stops, so a plain one is last.
      const bool follows = where == Whereabouts::running && !is_finished;
      const std::int64_t before = copy.mark().output;
      outcome = read(copy, *sighting, follows, is_last_try);
      if (outcome && !follows) return "";
      if (outcome || copy.mark().output != before) was_read_to_end = outcome.has_value();
      if (outcome && copy.mark().output != before) wait = first_pause;
    } else if (sighting && is_finished) {
      return "";
    }
    if (!outcome && is_last_try) {
      log_warning(formatted("cannot read the log of pod {}: {}", source_.container.pod,
                            outcome.error().message));
      return "the rest of this log could not be read: " + printable(outcome.error().message);
    }
    if (pause(wait, is_finished)) wait = first_pause;
  }
}

std::optional<std::int64_t> LogFollower::run() {
  LogCopy copy(source_.path, source_.cap);
  if (copy.mark().is_closed) return copy.lost();
  const std::optional<std::string> note = copy_all(copy);
  {
    const std::scoped_lock lock(mutex_);
    following_.reset();
    if (!note || is_abandoned_) return std::nullopt;
  }
  const Result<> closed = copy.close(*note);
  if (!closed) log_warning(formatted("cannot end {}: {}", source_.path, closed.error().message));
  return copy.lost() + unwritten_;
}

/// True if it was cut short by news.
bool LogFollower::pause(Duration length, bool was_finished) {
  std::unique_lock lock(mutex_);
  following_.reset();
  return changed_.wait_for(lock, length, [&] {
    return is_abandoned_ || !is_reachable_ || is_finished_ != was_finished;
  });
}

void LogFollower::finish(bool is_reachable) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(is_finished_, true)) heard_at_ = Clock::now();
  is_reachable_ = is_reachable_ && is_reachable;
  if (following_ && !is_reachable_) following_->raise();
  changed_.notify_all();
}

void LogFollower::abandon() {
  const std::scoped_lock lock(mutex_);
  is_abandoned_ = true;
  if (following_) following_->raise();
  changed_.notify_all();
}

void LogFollower::check_on() {
  const std::scoped_lock lock(mutex_);
  if (following_ && follows_ && is_finished_ && Clock::now() > heard_at_ + quiet_at_end) {
    following_->raise();
  }
}

}  // namespace drover::engines::kubernetes
