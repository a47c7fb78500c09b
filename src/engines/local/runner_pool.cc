// Starting and stopping pods. runner_recovery.cc has what happens when a runner cannot be reached.

#include "engines/local/runner_pool.h"

#include "base/log.h"
#include "base/mapping.h"
#include "engines/gang.h"
#include "engines/local/launch.h"
#include "os/file.h"
#include "os/machine.h"

namespace drover::engines::local {
namespace {

namespace frame = protocol::frame;
using Kind = Observation::Kind;

constexpr Duration retry_delay = 500ms;
constexpr Duration idle_time = 10s;
constexpr std::size_t warm_runners = 2;

}  // namespace

RunnerPool::RunnerPool(os::EventLoop& loop, RunnerFiles files, bool home_is_shared,
                       std::function<void(Observation)> report, SampleSink on_samples)
    : loop_(loop),
      files_(std::move(files)),
      home_is_shared_(home_is_shared),
      report_(std::move(report)),
      on_samples_(std::move(on_samples)),
      host_(os::host_name()),
      boot_(os::boot_id()) {}

void RunnerPool::start(const protocol::Launch& launch) {
  if (!pods_.try_emplace(launch.key, Pod{.launch = to_json(launch)}).second) return;
  waiting_.push_back(launch.key);
  dispatch();
}

void RunnerPool::stop(const std::string& key) {
  const auto entry = pods_.find(key);
  if (entry == pods_.end()) return;
  Pod& pod = entry->second;
  pod.stop_wanted = true;
  if (!pod.runner.empty()) {
    send(pod.runner, frame::stop, key);
  } else if (std::erase(waiting_, key) > 0) {
    tell({.kind = Kind::exited, .key = key, .finished_at = now(), .reason = Reason::Cancelled});
  }
}

void RunnerPool::signal(const protocol::Signal& signal) {
  const auto pod = pods_.find(signal.key);
  if (pod == pods_.end() || pod->second.runner.empty()) return;
  send(pod->second.runner, frame::signal, to_json(signal));
}

void RunnerPool::remove(const std::string& key) {
  const auto pod = pods_.extract(key);
  if (!pod || pod.mapped().runner.empty()) return;
  const std::string& base = pod.mapped().runner;
  Runner& runner = runners_.at(base);
  runner.key.clear();
  send(base, frame::release, key);
  if (runner.has_ended) {
    clear_away_runner(base, runner.claim);
    drop(base);
  } else if (runner.channel && runner.is_ours) {
    idle_.push_back(base);
    dispatch();
  } else if (runner.channel) {
    drop(base);
  }
  if (idle_.size() > warm_runners && !std::exchange(is_retirement_due_, true)) {
    loop_.after(idle_time, [this] { retire_idle_runners(); });
  }
}

Result<Fd> RunnerPool::exec(const std::string& key) {
  const auto pod = pods_.find(key);
  std::optional<Fd> connection;
  if (pod != pods_.end() && !pod->second.runner.empty()) {
    connection = TRY(connect_to_runner(pod->second.runner));
  }
  if (!connection) {
    return fail(ErrorCode::Conflict, "the pod is not running, or cannot be reached",
                "see `drover get`");
  }
  TRY(os::write_all(connection->get(), encode_frame(frame::exec, key)));
  return std::move(*connection);
}

void RunnerPool::dispatch() {
  while (!waiting_.empty() && !is_backing_off_) {
    const std::string key = waiting_.front();
    Pod& pod = pods_.at(key);
    if (pod.stop_wanted) {
      stop(key);
      continue;
    }
    const Result<std::string> base = take_idle_runner();
    if (!base) return delay(key, base.error().message);
    waiting_.pop_front();
    pod.runner = *base;
    runners_.at(*base).key = key;
    send(*base, frame::launch, pod.launch);
  }
}

Result<std::string> RunnerPool::take_idle_runner() {
  if (idle_.empty()) TRY(add_idle_runner());
  std::string base = std::move(idle_.back());
  idle_.pop_back();
  return base;
}

Result<> RunnerPool::add_idle_runner() {
  auto [base, connection] = TRY(files_.start());
  runners_[base] = {.has_reported = true, .is_ours = true};
  attach(base, std::move(connection));
  idle_.push_back(base);
  return {};
}

void RunnerPool::retire_idle_runners() {
  is_retirement_due_ = false;
  while (idle_.size() > warm_runners) drop(std::string(idle_.front()));
}

/// The machine is short of something, such as disk space or processes. That is no fault of the
/// pod's, so it waits.
void RunnerPool::delay(const std::string& key, const std::string& why) {
  const auto& latest = pods_.at(key).latest;
  if (!latest || latest->kind != Kind::delayed) {
    log_warning("a pod cannot start yet: " + why);
    tell({.kind = Kind::delayed, .key = key, .message = why});
  }
  if (std::exchange(is_backing_off_, true)) return;
  loop_.after(retry_delay, [this] {
    is_backing_off_ = false;
    dispatch();
  });
}

void RunnerPool::attach(const std::string& base, Fd connection) {
  const os::Channel& channel = runners_.at(base).channel.emplace(std::move(connection));
  loop_.watch(channel.fd(), [this, base] { on_ready(base); });
  send(base, frame::control, "");
}

void RunnerPool::send(const std::string& base, char channel, std::string_view payload) {
  auto& connection = runners_.at(base).channel;
  if (!connection) return;
  connection->send(channel, payload);
  loop_.want_to_write(connection->fd(), connection->unsent() > 0);
}

void RunnerPool::on_ready(const std::string& base) {
  os::Channel& channel = *runners_.at(base).channel;
  channel.flush();
  loop_.want_to_write(channel.fd(), channel.unsent() > 0);
  const bool is_open = channel.receive();
  // Acting on a frame may drop the runner.
  while (runners_.contains(base)) {
    const std::optional<Frame> next = channel.next();
    if (!next) break;
    if (next->channel == frame::refusal) on_refusal(base, next->payload);
    if (next->channel == frame::sample) {
      auto sample = from_own_json<protocol::Sample>(next->payload);
      if (sample) runners_.at(base).samples.push_back(std::move(*sample));
    }
    if (next->channel != frame::state) continue;
    if (const auto state = from_own_json<protocol::State>(next->payload)) on_state(base, *state);
  }
  const auto runner = runners_.find(base);
  if (runner == runners_.end()) return;
  if (runner->second.has_reported) pass_on_samples(runner->second);
  if (is_open) return;
  loop_.forget(channel.fd());
  runner->second.channel.reset();
  std::erase(idle_, base);
  loop_.after(10ms, [this, base] { probe(base); });
}

void RunnerPool::on_state(const std::string& base, const protocol::State& state) {
  Runner& runner = runners_.at(base);
  const bool is_first = !std::exchange(runner.has_reported, true);
  if (state.claim) {
    runner.claim = state.claim;
    const std::string& key = state.claim->key;
    if (is_first && adopt(base, key).stop_wanted) send(base, frame::stop, key);
    pass_on_samples(runner);
    if (runner.key == key) tell(observation_of(state));
  } else if (is_first) {
    requeue_unclaimed(runner);
    drop(base);
    dispatch();
  }
  if (is_first) conclude_search();
}

void RunnerPool::pass_on_samples(Runner& runner) {
  if (runner.samples.empty()) return;
  std::vector<protocol::Sample> samples = std::exchange(runner.samples, {});
  const auto pod = pods_.find(runner.key);
  if (pod == pods_.end() || pod->second.is_stray) return;
  auto [key, rank] = split_pod_key(runner.key);
  on_samples_({.key = std::move(key), .rank = rank, .samples = std::move(samples)});
}

void RunnerPool::on_refusal(const std::string& base, const std::string& why) {
  const std::string key = runners_.at(base).key;
  requeue_unclaimed(runners_.at(base));
  drop(base);
  if (pods_.contains(key)) delay(key, why);
}

void RunnerPool::requeue_unclaimed(Runner& runner) {
  const auto pod = pods_.find(std::exchange(runner.key, {}));
  if (pod == pods_.end()) return;
  pod->second.runner.clear();
  if (!pod->second.launch.empty()) {
    waiting_.push_back(pod->first);
  } else if (pod->second.latest && pod->second.latest->kind != Kind::exited) {
    tell({.kind = Kind::exited,
          .key = pod->first,
          .message = "Its runner has gone, and so have the runner's records",
          .finished_at = now(),
          .reason = Reason::NodeFailure});
  }
}

/// A runner with no pod ends when its connection closes, and removes its own files.
void RunnerPool::drop(const std::string& base) {
  const auto runner = runners_.find(base);
  if (runner->second.channel) loop_.forget(runner->second.channel->fd());
  std::erase(idle_, base);
  runners_.erase(runner);
}

void RunnerPool::tell(Observation observation) {
  Pod& pod = pods_.at(observation.key);
  if (observation.kind != Kind::delayed) pod.launch = {};
  pod.latest = observation;
  if (!pod.is_stray) {
    report_(std::move(observation));
  } else if (observation.kind == Kind::exited) {
    loop_.post([this, key = observation.key] { remove(key); });
  }
}

}  // namespace drover::engines::local
