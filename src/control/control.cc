#include "control/control.h"

#include <algorithm>
#include <future>

#include "base/random.h"

namespace drover::control {
namespace {

using Clock = std::chrono::steady_clock;
using Version = ForecastCache::Version;

/// After a failed commit, so that a full disk is not tried in a tight loop.
constexpr Duration recovery_delay = 1s;

/// Wakes are at times of day, and the clock may be set meanwhile.
constexpr Duration longest_timed_sleep = 10s;

}  // namespace

struct Control::Request {
  Change change;
  std::promise<Result<Accepted>> reply;
};

Control::Control(store::LiveState stored, store::Store& store, engines::Engine& engine,
                 Config config, Surroundings surroundings)
    : store_(store),
      engine_(engine),
      user_of_(surroundings.user_of),
      actor_(engine, std::move(surroundings),
             [this](engines::Observation seen) { on_pod(std::move(seen)); }),
      state_(std::move(stored), std::bind_front(&engines::Engine::handle, &engine), now()),
      committer_(store, {.act =
                             [this](const Journal& journal) {
                               actor_.act_on(journal);
                               watchers_.notify(journal.changes.events);
                             },
                         .start_over =
                             [this](store::LiveState fresh, int epoch) {
                               post([this, fresh = std::move(fresh), epoch]() mutable {
                                 start_over(std::move(fresh), epoch);
                               });
                             }}) {
  engine_.observe(
      {.on_nodes =
           [this](std::vector<Node> nodes) {
             post([this, nodes = std::move(nodes)] { state_.set_nodes(nodes_ = nodes); });
           },
       .on_pod = [this](engines::Observation seen) { on_pod(std::move(seen)); },
       .on_found =
           [this](engines::FoundJob job) {
             std::string user = user_of_(job);
             post([this, job = std::move(job), user = std::move(user), uuid = new_uuid()] {
               if (!recover_at_) state_.adopt(job, user, uuid);  // Otherwise it is found again.
             });
           },
       .on_site = [this](Site site) { on_site(std::move(site)); }});
  engine_.recover(state_.pods());
  configure(std::move(config));
  thread_ = std::thread([this] { run(); });
  // So that the first reader already sees what ended while no server ran.
  (void)change({.apply = [](State& /*state*/) { return Accepted{}; }});
}

Control::~Control() {
  engine_.observe({});
  post([this] { is_stopping_ = true; });
  thread_.join();
}

void Control::configure(Config config) {
  {
    const std::scoped_lock lock(mutex_);
    file_config_ = std::move(config);
  }
  // The rules go first, so that new nodes are never used under the old ones.
  put_in_force();
  const auto in_force = this->config();
  engine_.configure(*in_force);
  actor_.configure(in_force);
}

void Control::on_site(Site site) {
  {
    const std::scoped_lock lock(mutex_);
    site_ = std::make_shared<const Site>(std::move(site));
  }
  put_in_force();
}

void Control::put_in_force() {
  {
    const std::scoped_lock lock(mutex_);
    config_ = std::make_shared<const Config>(with_site(file_config_, site_));
  }
  post([this] {
    state_.configure(config());
    adopt_accounts();
  });
}

void Control::adopt_accounts() {
  const auto in_force = config();
  if (!in_force->site) return;
  Organization adopted = *state_.organization();
  if (!drover::adopt_accounts(adopted, *in_force)) return;
  (void)state_.reorganize(
      [&](Organization& organization) -> Result<> {
        organization = std::move(adopted);
        return {};
      },
      "slurm");
}

std::shared_ptr<const Organization> Control::organization() const {
  const std::scoped_lock lock(mutex_);
  return organization_;
}

std::shared_ptr<const scheduler::Forecast> Control::forecast() {
  return forecasts_.get([this](std::optional<Version> known) {
    return ask([&](const State& state) -> std::optional<ForecastCache::Snapshot> {
      const Version version{epoch_, state.version()};
      if (version == known) return std::nullopt;
      return ForecastCache::Snapshot{version, state.scheduler()};
    });
  });
}

std::shared_ptr<const Config> Control::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

Result<Accepted> Control::change(Change change) {
  const auto request = std::make_shared<Request>(Request{std::move(change)});
  auto reply = request->reply.get_future();
  post([this, request] { begin(request); });
  return reply.get();
}

void Control::inspect(const std::function<void(const State&)>& look) {
  const auto done = std::make_shared<std::promise<void>>();
  post([this, &look, done] {
    questions_.emplace_back([this, &look, done] {
      look(state_);
      done->set_value();
    });
  });
  done->get_future().wait();
}

void Control::finish_deletion(std::int64_t id, std::string problem) {
  post([this, id, problem = std::move(problem)] { state_.finish_deletion(id, problem); });
}

void Control::on_pod(engines::Observation seen) {
  post([this, seen = std::move(seen)] {
    if (!recover_at_) state_.observe(seen);  // Otherwise the engine will be asked again.
  });
}

void Control::post(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  posted_.notify_one();
}

void Control::run() {
  while (!is_stopping_) {
    Clock::time_point due = recover_at_.value_or(Clock::now() + 24h);
    if (const auto wake = state_.next_wake(); wake && !recover_at_) {
      due = std::min(due, Clock::now() + std::min(*wake - now(), longest_timed_sleep));
    }
    std::unique_lock lock(mutex_);
    posted_.wait_until(lock, due, [&] { return !tasks_.empty(); });
    const std::vector<Task> tasks = std::exchange(tasks_, {});
    lock.unlock();

    state_.set_time(now());
    for (const Task& task : tasks) task();
    if (recover_at_ && Clock::now() >= *recover_at_) {
      recover_at_.reset();
      engine_.recover(state_.pods());
    }
    advance();
    for (const Task& question : std::exchange(questions_, {})) question();
  }
}

void Control::advance() {
  Journal journal = state_.advance(!recover_at_ && !is_stopping_);
  journal.changes.audit = std::exchange(audit_, {});
  if (organization_ != state_.organization()) {
    const std::scoped_lock lock(mutex_);
    organization_ = state_.organization();
  }
  if (journal.changes.empty() && journal.actions.empty() && waiters_.empty()) return;
  committer_.add({std::move(journal), state_.next_id(), epoch_, std::exchange(waiters_, {})});
}

void Control::begin(const std::shared_ptr<Request>& request) {
  const auto is_at_hand = [&](const store::Load& need) {
    return state_.has(need.target.workload) && !need.with_runs;
  };
  if (std::ranges::all_of(request->change.needs, is_at_hand)) return apply(request);
  // All are pinned, since one that is here now could end and leave while the others load.
  for (const store::Load& need : request->change.needs) state_.pin(need.target.workload);
  waiters_.emplace_back([this, request, epoch = epoch_](const Result<>& committed) {
    if (!committed) return request->reply.set_value(fail(committed.error()));
    load_for(request, epoch);
  });
}

/// On the committer's thread, where the store has all that left memory before the pins.
void Control::load_for(const std::shared_ptr<Request>& request, int epoch) {
  using Loaded = std::vector<store::LoadedWorkload>;
  auto loaded = store_.read([&](store::Database& database) -> Result<Loaded> {
    Loaded all;
    for (const store::Load& need : request->change.needs) {
      if (auto one = TRY(store::load_workload(database, need))) all.push_back(std::move(*one));
    }
    return all;
  });
  post([this, request, epoch, loaded = std::move(loaded)]() mutable {
    if (epoch != epoch_) return begin(request);
    if (loaded) {
      for (store::LoadedWorkload& one : *loaded) state_.take_in(std::move(one));
      apply(request);
    } else {
      request->reply.set_value(fail(loaded.error()));
    }
    for (const store::Load& need : request->change.needs) state_.unpin(need.target.workload);
  });
}

void Control::apply(const std::shared_ptr<Request>& request) {
  Result<Accepted> result = request->change.apply(state_);
  if (result && request->change.receipt)
    state_.add_receipt(*request->change.receipt, result->target);
  if (result && request->change.audit) audit_.push_back(request->change.audit(*result));
  waiters_.emplace_back([request, result = std::move(result)](const Result<>& committed) {
    request->reply.set_value(committed ? result : fail(committed.error()));
  });
}

void Control::start_over(store::LiveState stored, int epoch) {
  advance();  // Those who wait on the old state are told that it failed.
  state_ = State(std::move(stored), std::bind_front(&engines::Engine::handle, &engine_), now());
  state_.configure(config());
  adopt_accounts();
  state_.set_nodes(nodes_);
  epoch_ = epoch;
  recover_at_ = Clock::now() + recovery_delay;
}

}  // namespace drover::control
