#include "engines/slurm/slurm_engine.h"

#include <algorithm>
#include <future>

#include "base/log.h"
#include "engines/slurm/account_blocks.h"
#include "engines/slurm/cadence.h"
#include "engines/slurm/checkpoint_scan.h"
#include "engines/slurm/sample_scan.h"
#include "engines/slurm/survey.h"
#include "engines/slurm/tracker.h"
#include "engines/slurm/vetting.h"
#include "model/pod_features.h"
#include "os/event_loop.h"

namespace drover::engines::slurm {
namespace {

using Kind = Observation::Kind;
using Step = Job::Step;

/// How long a start or a reload of the server waits for a first look at the cluster.
constexpr Duration first_look_time = 5s;

/// How long its end waits for a command that is under way.
constexpr Duration farewell_time = 3s;

// In intervals.
constexpr int verdict_age = 3;
constexpr int pause_between_blocks = 3;

/// Between looks at the files of replicas that are not ready, which cost Slurm nothing.
constexpr Duration glance_interval = 500ms;

/// One failure is not worth an event for every job.
constexpr int failures_reported = 2;

class SlurmEngine final : public Engine {
 public:
  SlurmEngine(const Home& home, std::string_view runner_program, const os::Spawner& spawner,
              os::Accounts& accounts)
      : client_(spawner, accounts),
        files_(spawner, accounts, client_, runner_program),
        vetting_(client_, spawner, accounts),
        blocks_(client_, home.blocked_accounts()) {
    desk_.config.pools.clear();
  }

  ~SlurmEngine() override {
    finish([this] {
      if (is_work_due_ && cadence_.failures() == 0) submitter_.cancel_due();
    });
    client_.interrupt();
    loop_.stop();
  }

  [[nodiscard]] Capabilities capabilities(const std::string& /*pool*/) const override {
    const std::scoped_lock lock(mutex_);
    return {.images = true,
            .gpu_fractions = false,
            .unlike_roles = false,
            .slurm_options = true,
            .longest_grace_period = kill_wait_};
  }

  [[nodiscard]] std::string handle(const std::string& /*pool*/) const override { return "1"; }

  void observe(Observer observer) override {
    finish([&] {
      desk_.sample_sink = observer.on_pod ? sample_sink() : SampleSink();
      desk_.observer = std::move(observer);
    });
  }

  void configure(const Config& config) override {
    client_.configure(config.slurm);
    {
      const std::scoped_lock lock(mutex_);
      config_ = std::make_shared<const Config>(config);
    }
    post([this, config] {
      desk_.config = config;
      cadence_.set_interval(config.slurm.poll_interval);
      survey_.expire();
      poll();
    }).wait_for(first_look_time);
  }

  void recover(std::vector<KnownPod> pods) override {
    loop_.post([this, pods = std::move(pods)] {
      std::map<std::string, Job> earlier = std::exchange(desk_.jobs, {});
      submitter_.clear();
      survey_.forget_offers();
      for (const KnownPod& pod : pods) {
        earlier.erase(pod.key);
        desk_.take_up(pod);
      }
      for (const auto& [key, job] : earlier) clear_away(job);
      if (!desk_.config.pools.empty()) hasten();
    });
  }

  void follow(const KnownPod& job) override {
    loop_.post([this, job] {
      desk_.take_up(job);
      survey_.note_followed(job.engine_id);
      // So that what has just been found does not show as pending until the next listing.
      if (!std::exchange(has_new_followers_, true)) loop_.post([this] { catch_up(); });
    });
  }

  void start(PodRequest request) override {
    loop_.post([this, request = std::move(request)] {
      const JobPlace place{request.handover.shared_dir, request.uid, request.key};
      Job& job = desk_.jobs.try_emplace(request.key, Job{place, request.pods}).first->second;
      if (job.request || job.step > Step::submitted) return;
      job.request = request;
      job.is_replica = request.spec->type == WorkloadType::inference;
      if (job.is_replica) job.standing.kind = Observation::Kind::preparing;
      job.is_quiet = !needs_setup(*request.spec) && !request.spec->debug_on_failure;
      if (job.step == Step::unsent) submitter_.add(job);
      work_soon();
    });
  }

  void proceed(const std::string& key) override {
    with_job(key, [](Job& job) {
      if (job.step == Step::accepted) job.step = Step::cleared;
    });
  }

  void stop(const std::string& key) override {
    with_job(key, [this](Job& job) {
      if (!std::exchange(job.must_stop, true)) job.was_cancelled = false;
      if (job.step == Step::unsent) desk_.give_up(job, Reason::Cancelled, "");
    });
  }

  void withdraw(const std::string& key) override {
    with_job(key, [this](Job& job) {
      job.take_back();
      if (job.step == Step::unsent) desk_.give_up(job, Reason::Cancelled, "");
    });
  }

  void signal(const std::string& key, int number, SignalTarget to) override {
    with_job(key, [this, number, to](const Job& job) {
      if (!job.has_started || job.step == Step::ended) return;
      const Result<> sent =
          client_.cancel(job.place.uid, {job.latest ? job.latest->address : job.id},
                         JobFiles::options_for_signal(number, to));
      if (!sent) log_warning(formatted("cannot signal job {}: {}", job.id, sent.error().message));
    });
  }

  void remove(const std::string& key) override {
    loop_.post([this, key] {
      if (const auto job = desk_.jobs.extract(key)) clear_away(job.mapped());
    });
  }

  Result<Fd> exec(const std::string& key, std::size_t rank) override {
    std::unique_lock lock(mutex_);
    const auto found = running_.find(key);
    if (found == running_.end()) {
      return fail(ErrorCode::Conflict, "Slurm has not shown its job as running",
                  "try again shortly; `drover status` says whether Slurm answers");
    }
    const auto [place, record] = found->second;
    lock.unlock();
    return files_.exec(place, record, rank);
  }

  Result<Verdict> vet(const PodRequest& request) override {
    std::unique_lock lock(mutex_);
    if (!outage_.empty()) return Verdict{.warnings = {outage_ + "; it waits until then"}};
    const std::shared_ptr<const Config> config = config_;
    lock.unlock();
    const auto pool = std::ranges::find(config->pools, request.pods.at(0).pool, &PoolConfig::name);
    if (pool == config->pools.end()) return Verdict{};
    return vetting_.ask(request, *pool, config->slurm.poll_interval * verdict_age);
  }

  void block_accounts(const std::set<std::string>& accounts) override {
    loop_.post([this, accounts] {
      blocks_.want(accounts);
      blocks_due_ = {};
      if (cadence_.failures() == 0) reconcile_blocks();
    });
  }

  [[nodiscard]] std::vector<std::string> problems() const override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> all = outage_.empty() ? site_problems_ : std::vector{outage_};
    all.insert(all.end(), block_problems_.begin(), block_problems_.end());
    return all;
  }

 private:
  std::future<void> post(std::function<void()> work) {
    const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
    loop_.post([task] { (*task)(); });
    return task->get_future();
  }

  /// For a server that is ending, and must not wait long for Slurm.
  void finish(std::function<void()> work) {
    const std::future<void> done = post(std::move(work));
    if (done.wait_for(farewell_time) == std::future_status::timeout) client_.interrupt();
    done.wait();
  }

  void with_job(const std::string& key, std::function<void(Job&)> act) {
    loop_.post([this, key, act = std::move(act)] {
      const auto job = desk_.jobs.find(key);
      if (job == desk_.jobs.end()) return;
      act(job->second);
      work_soon();
    });
  }

  void clear_away(const Job& job) {
    if (job.is_external || job.place.shared_dir.empty()) return;
    const Result<> removed = desk_.files.remove(job.place);
    if (!removed) log_warning(removed.error().message);
  }

  void work_soon() {
    if (std::exchange(is_work_due_, true)) return;
    loop_.post([this] {
      is_work_due_ = false;
      if (cadence_.failures() > 0) return submitter_.note_outage(outage());
      if (!submitter_.work()) return;
      hasten();
      work_soon();
    });
  }

  void hasten() {
    cadence_.hasten();
    poll_at(std::min(next_poll_, last_poll_ + cadence_.pause()));
  }

  void poll_at(Clock::time_point when) {
    if (std::exchange(next_poll_, when) == when) return;
    loop_.after(std::max(std::chrono::ceil<Duration>(when - Clock::now()), 0ms), [this, when] {
      if (next_poll_ == when) poll();
    });
  }

  void poll() {
    next_poll_ = Clock::time_point::max();
    if (desk_.config.pools.empty() && desk_.jobs.empty()) return publish({}, {});
    const Clock::time_point began = Clock::now();
    Result<JobListing> listing = client_.jobs(survey_.needs_own_only());
    const auto length = std::chrono::ceil<Duration>(Clock::now() - began);
    if (listing) {
      listing_ = std::move(*listing);
      cadence_.note_listing(length, take_listing());
    } else {
      note_failure(listing.error());
    }
    samples_.go_on();
    glance_after(glance_interval);
    last_poll_ = Clock::now();
    poll_at(last_poll_ + cadence_.pause());
    work_soon();
  }

  /// Says whether any job of Drover's own has changed.
  bool take_listing() {
    std::vector<std::string> problems = survey_.refresh();
    Tracker tracker(desk_, submitter_, accounting_, listing_);
    // Whoever hears that a job runs may want a shell in it at once.
    publish({}, std::move(problems));
    const bool has_news = tracker.run(survey_.settings());
    for (const auto& [uid, ids] : tracker.copies()) (void)client_.cancel(uid, ids);
    survey_.take(listing_);
    reconcile_blocks();
    checkpoints_.go_on();
    return has_news;
  }

  void glance_after(Duration pause) {
    const auto has_waiters = [](const auto& entry) { return is_awaited(entry.second); };
    if (is_glance_due_ || std::ranges::none_of(desk_.jobs, has_waiters)) return;
    is_glance_due_ = true;
    loop_.after(pause, [this] {
      is_glance_due_ = false;
      if (cadence_.failures() > 0) return;
      const Clock::time_point began = Clock::now();
      Tracker(desk_, submitter_, accounting_, listing_).glance();
      const auto length = std::chrono::ceil<Duration>(Clock::now() - began);
      glance_after(std::max(glance_interval, length * 10));
    });
  }

  void catch_up() {
    has_new_followers_ = false;
    Tracker(desk_, submitter_, accounting_, listing_).greet();
  }

  void note_failure(const Error& error) {
    const std::string message = "Slurm does not answer: " + error.message;
    cadence_.note_failure();
    if (cadence_.failures() == 1) log_warning(message);
    publish(message, {});
    if (cadence_.failures() < failures_reported) return;
    for (auto& [key, job] : desk_.jobs) {
      if (job.step == Step::unsent || job.step == Step::ended) continue;
      desk_.report(job, {.kind = Kind::unreachable,
                         .message = "Slurm does not answer, so its state is not known"});
    }
  }

  [[nodiscard]] std::string outage() const {
    const std::scoped_lock lock(mutex_);
    return outage_;
  }

  /// For the calls that other threads answer themselves.
  void publish(std::string outage, std::vector<std::string> problems) {
    decltype(running_) running;
    for (const JobRecord& record : listing_.jobs) {
      const auto job = desk_.jobs.find(key_in(record));
      if (job == desk_.jobs.end() || job->second.id != record.id || record.nodes.empty()) continue;
      running.emplace(job->first, std::pair(job->second.place, record));
    }
    const std::scoped_lock lock(mutex_);
    running_ = std::move(running);
    outage_ = std::move(outage);
    site_problems_ = std::move(problems);
    if (const auto& settings = survey_.settings()) kill_wait_ = settings->kill_wait;
  }

  void reconcile_blocks() {
    if (Clock::now() < blocks_due_) return;
    std::vector<std::string> problems = blocks_.reconcile();
    blocks_due_ = Clock::now() + desk_.config.slurm.poll_interval * pause_between_blocks;
    const std::scoped_lock lock(mutex_);
    block_problems_ = std::move(problems);
  }

  Client client_;
  const JobFiles files_;
  Vetting vetting_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Config> config_ = std::make_shared<const Config>();
  std::string outage_;
  std::vector<std::string> site_problems_;
  std::vector<std::string> block_problems_;
  std::optional<Duration> kill_wait_;
  std::map<std::string, std::pair<JobPlace, JobRecord>> running_;

  // Only for the loop's thread.
  Desk desk_{client_, GuardedFiles(files_)};
  Accounting accounting_{desk_};
  Submitter submitter_{desk_};
  Survey survey_{desk_};
  CheckpointScan checkpoints_{desk_};
  SampleScan samples_{desk_};
  AccountBlocks blocks_;
  JobListing listing_;  ///< The latest.
  Cadence cadence_;
  Clock::time_point last_poll_;
  Clock::time_point next_poll_ = Clock::time_point::max();
  Clock::time_point blocks_due_;
  bool is_work_due_ = false;
  bool has_new_followers_ = false;
  bool is_glance_due_ = false;

  os::EventLoop loop_;
};

}  // namespace

std::unique_ptr<Engine> make_slurm_engine(const Home& home, std::string_view runner_program,
                                          const os::Spawner& spawner, os::Accounts& accounts) {
  return std::make_unique<SlurmEngine>(home, runner_program, spawner, accounts);
}

}  // namespace drover::engines::slurm
