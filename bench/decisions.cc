// Times the scheduler's decision after one event, on a large cluster with a long queue.
//
// usage: bench-decisions [EVENTS [MIX]]

#include <cstdio>
#include <ctime>
#include <functional>
#include <numeric>

#include "scheduler/random_site.h"
#include "scheduler/scheduler.h"

namespace drover::scheduler {
namespace {

constexpr int node_count = 1000;
constexpr int gpus_of_node = 8;
constexpr int project_count = 100;
constexpr int department_count = 8;
constexpr int users_of_project = 10;
constexpr std::size_t queue_length = 100'000;

/// After many starts at once, the queue is filled up to within this before the next event.
constexpr std::size_t largest_shortfall = 10;

/// The first projects work in bursts, so their quota is lent and reclaimed. The rest fill the
/// queue.
constexpr int bursty_projects = 25;
constexpr Duration burst_length = 4h;

struct Mix {
  const char* name;
  int percent_with_limit = 80;
  int percent_preemptible = 70;
  int percent_in_quotas = 80;  ///< Of the cluster's GPUs.
  bool has_limits_at_quotas = false;
  int pools = 1;  ///< With several come licences, users' caps and a minimum run time.
};

constexpr std::array mixes{Mix{.name = "lending"},
                           Mix{.name = "no-limits", .percent_with_limit = 0},
                           Mix{.name = "half-idle",
                               .percent_preemptible = 30,
                               .percent_in_quotas = 60,
                               .has_limits_at_quotas = true},
                           Mix{.name = "four-pools", .pools = 4}};

std::string named(const char* kind, int number) {
  return kind + std::to_string(number);
}

Site site_for(const Mix& mix, Dice& dice) {
  Site site;
  site.config.pools.clear();
  for (int pool = 0; pool < mix.pools; ++pool) {
    site.config.pools.push_back(
        {.name = named("pool", pool), .min_run_time = mix.pools > 1 ? 10min : 0min});
  }
  if (mix.pools > 1) {
    site.config.licenses = {{"solver", 40}};
    site.config.queues[0].max_jobs_per_user = 20;
    site.config.queues[0].max_gpus_per_user = whole(128);
  }
  for (int number = 0; number < node_count; ++number) {
    Node node{named("pool", number % mix.pools), named("node", number), whole(128),
              gibibytes(1024)};
    for (int card = 0; card < gpus_of_node; ++card) {
      node.gpus.push_back({.index = card, .memory = gibibytes(80)});
    }
    site.nodes.push_back(node);
  }

  std::vector<int> sizes(project_count);
  for (int& size : sizes) size = dice.pick({0, 1, 1, 2, 2, 4, 8, 16});
  const int in_quotas = node_count * gpus_of_node * mix.percent_in_quotas / 100 / mix.pools;
  const int all_sizes = std::reduce(sizes.begin(), sizes.end());
  Organization& organization = site.organization;
  for (int number = 0; number < department_count; ++number) {
    organization.departments.push_back(
        {{{.quota = {whole(0)}}, named("department", number), dice.pick({1.0, 2.0, 4.0})}});
  }
  for (int number = 0; number < project_count; ++number) {
    const Milli quota = whole(in_quotas * sizes[number] / all_sizes);
    Project project{
        {{.quota = {quota}}, named("project", number), dice.pick({0.5, 1.0, 2.0, 8.0})}};
    if (mix.has_limits_at_quotas) project.limit.gpus = quota;
    if (dice.chance(80)) {
      Department& department = dice.one_of(organization.departments);
      *department.quota.gpus += quota;
      project.department = department.name;
    }
    organization.projects.push_back(project);
  }
  return site;
}

Request request_for(const Mix& mix, Dice& dice) {
  Request request;
  const int kind = dice.between(1, 100);
  if (kind > 90) {
    request.gpus = {gpus_of_node, whole(1)};
    request.pods = dice.pick({2, 2, 2, 4, 4, 8, 16});
  } else if (kind > 20) {
    request.gpus = {dice.pick({1, 1, 1, 1, 2, 2, 4, 8}), whole(1)};
  } else if (kind > 12) {
    request.gpus = {1, Milli{dice.pick({100, 250, 500})}};
  } else if (kind > 5) {
    request.gpus = {1, {}, gibibytes(dice.between(4, 40))};
  }
  const int scale = std::max(static_cast<int>(request.gpus.cards), 1);
  request.cpus = whole(dice.between(scale, 16 * scale));
  request.memory = gibibytes(dice.between(4 * scale, 128 * scale));
  if (mix.pools > 1 && dice.chance(60)) {
    const int first = dice.between(0, mix.pools - 1);
    request.pools = {named("pool", first)};
    if (dice.chance(40)) request.pools.push_back(named("pool", (first + 1) % mix.pools));
  }
  if (mix.pools > 1 && dice.chance(2)) request.licenses["solver"] = dice.between(1, 4);
  return request;
}

double milliseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

struct Tally {
  std::vector<double> wall_times;
  std::vector<double> cpu_times;
  int starts = 0;
  int backfills = 0;  ///< Starts ahead of the user's first job by priority and age.
  int reclaims = 0;
  int priority_evictions = 0;
  double busy_parts = 0;  ///< The part of the GPUs that is held, summed over the events.
};

/// Keeps the queue at its length: what starts or is cancelled is replaced by an arrival.
class Load {
 public:
  explicit Load(const Mix& mix) : mix_(mix) {
    const Site site = site_for(mix, dice_);
    scheduler_.set_time(now_);
    scheduler_.configure(site.config, site.organization);
    scheduler_.set_nodes(site.nodes);
  }

  /// Two days in coarse steps, so that runs are of all ages and users have a history.
  void warm_up() {
    for (const TimePoint end = now_ + 48h; now_ < end;) {
      scheduler_.set_time(now_ += 1h);
      while (!ends_.empty() && ends_.begin()->first <= now_) end_first_run()();
      for (int pass = 0; pass < 10; ++pass) {
        while (waiting_ < queue_length) arrive()();
        carry_out(scheduler_.decide());
      }
    }
    for (int event = 0; event < 300; ++event) step();
    tally = {};
  }

  /// The passes that follow the last event, until the scheduler has looked at everything.
  void come_to_rest() {
    tally = {};
    while (scheduler_.next_wake().value_or(never) <= now_) time([] {});
  }

  /// The scheduler gets no pass between two events, as in a server that is never idle.
  void step() {
    while (waiting_ + largest_shortfall < queue_length) arrive()();
    time(next_event());
  }

  void time(const std::function<void()>& event) {
    const double wall_before = milliseconds_on(CLOCK_MONOTONIC);
    const double cpu_before = milliseconds_on(CLOCK_THREAD_CPUTIME_ID);
    scheduler_.set_time(now_);
    event();
    const Decisions decisions = scheduler_.decide();
    tally.cpu_times.push_back(milliseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    tally.wall_times.push_back(milliseconds_on(CLOCK_MONOTONIC) - wall_before);
    carry_out(decisions);
    tally.busy_parts += static_cast<double>(held_.count) / (1000.0 * node_count * gpus_of_node);
  }

  [[nodiscard]] std::size_t waiting() const { return waiting_; }
  [[nodiscard]] std::size_t distinct_requests() const {
    std::set<Request> requests;
    for (const Workload& workload : workloads_) {
      if (workload.is_waiting) requests.insert(workload.job.request);
    }
    return requests.size();
  }

  Tally tally;

 private:
  /// What to tell the scheduler. The load's own bookkeeping has been done, outside the timing.
  using Event = std::function<void()>;

  struct Workload {
    Job job;
    Duration length{};
    bool is_waiting = false;
  };
  struct Run {
    std::int64_t job = 0;
    TimePoint end;
    Milli gpus;
    bool was_evicted = false;
  };
  using Rank = std::pair<int, std::int64_t>;

  static Rank rank_of(const Job& job) { return {-static_cast<int>(job.priority), job.id}; }

  Event next_event() {
    if (dice_.chance(10)) return cancel();
    if (waiting_ < queue_length && dice_.chance(60)) return arrive();
    now_ = std::max(now_, ends_.begin()->first);
    return end_first_run();
  }

  int next_project() {
    const int bursty = dice_.between(0, bursty_projects - 1);
    if ((now_.time_since_epoch() / burst_length + bursty) % 3 == 0 &&
        waiting_in_[named("project", bursty)] < 10) {
      return bursty;
    }
    return dice_.between(bursty_projects, dice_.between(bursty_projects, project_count - 1));
  }

  Event arrive() {
    const int project = next_project();
    const int user = project * users_of_project + dice_.between(0, users_of_project - 1);
    Job job{.id = std::ssize(workloads_) + 1,
            .project = named("project", project),
            .user = named("user", user),
            .queue = std::string(default_name),
            .priority = dice_.chance(70) ? Priority::low : dice_.priority(),
            .preemptible = dice_.chance(mix_.percent_preemptible),
            .request = request_for(mix_, dice_),
            .since = now_};
    const Duration most = dice_.pick({30min, 60min, 120min, 240min, 480min, 1440min, 2880min});
    if (dice_.chance(mix_.percent_with_limit)) job.time_limit = most;
    workloads_.push_back({job, most * dice_.between(10, 1000) / 1000});
    return demand(job.id, true);
  }

  Event cancel() {
    for (;;) {
      const Workload& workload = dice_.one_of(workloads_);
      if (workload.is_waiting) return demand(workload.job.id, false);
    }
  }

  Event demand(std::int64_t id, bool is_waiting) {
    const Job& job = note_waiting(id, is_waiting).job;
    return [this, job, is_waiting] { scheduler_.set_demand(job, is_waiting ? 1 : 0); };
  }

  Event end_first_run() {
    const Ticket ticket = ends_.extract(ends_.begin()).value().second;
    const Run run = runs_.extract(ticket).mapped();
    held_ -= run.gpus;
    if (!run.was_evicted) return [this, ticket] { scheduler_.release(ticket, Ending::finished); };
    return [this, ticket, requeue = demand(run.job, true)] {
      scheduler_.release(ticket, Ending::interrupted);
      requeue();
    };
  }

  const Workload& note_waiting(std::int64_t id, bool is_waiting) {
    Workload& workload = workloads_[id - 1];
    workload.is_waiting = is_waiting;
    std::set<Rank>& own = waiting_of_[workload.job.user];
    if (is_waiting) own.insert(rank_of(workload.job));
    if (!is_waiting) own.erase(rank_of(workload.job));
    waiting_ += is_waiting ? 1 : -1;
    waiting_in_[workload.job.project] += is_waiting ? 1 : -1;
    return workload;
  }

  void carry_out(const Decisions& decisions) {
    for (const Start& start : decisions.starts) {
      const Workload& workload = note_waiting(start.job, false);
      const std::set<Rank>& own = waiting_of_[workload.job.user];
      ++tally.starts;
      tally.backfills += !own.empty() && *own.begin() < rank_of(workload.job) ? 1 : 0;
      Run& run = runs_[start.ticket] = {start.job, now_ + workload.length};
      for (const Placement& pod : start.pods) run.gpus += pod.resources.gpus;
      held_ += run.gpus;
      ends_.emplace(run.end, start.ticket);
    }
    for (const Eviction& eviction : decisions.evictions) {
      ++(eviction.cause == Eviction::Cause::reclaim ? tally.reclaims : tally.priority_evictions);
      Run& run = runs_.at(eviction.ticket);
      ends_.erase({run.end, eviction.ticket});
      run.end = now_ + dice_.between(1, 30) * 1s;
      run.was_evicted = true;
      ends_.emplace(run.end, eviction.ticket);
    }
  }

  const Mix mix_;
  Dice dice_{1};
  Scheduler scheduler_;
  TimePoint now_{std::chrono::days(20'000)};
  std::vector<Workload> workloads_;
  std::size_t waiting_ = 0;
  std::map<std::string, int> waiting_in_;             ///< By project.
  std::map<std::string, std::set<Rank>> waiting_of_;  ///< By user.
  std::map<Ticket, Run> runs_;
  std::set<std::pair<TimePoint, Ticket>> ends_;
  Milli held_;
};

void print_times(const char* clock, std::vector<double> times) {
  std::ranges::sort(times);
  std::printf("    %-10s median %7.2f ms   p99 %7.2f ms   max %7.2f ms\n", clock,
              times[times.size() / 2], times[(times.size() * 99 + 99) / 100 - 1], times.back());
}

void measure(const Mix& mix, int events) {
  Load load(mix);
  load.warm_up();
  for (int event = 0; event < events; ++event) load.step();
  const Tally& tally = load.tally;
  std::printf("  %s: %zu waiting, with %zu distinct requests; %.0f%% of the GPUs held\n", mix.name,
              load.waiting(), load.distinct_requests(), 100 * tally.busy_parts / events);
  std::printf("    %d starts, %d of them out of turn; %d evictions by reclaim, %d by priority\n",
              tally.starts, tally.backfills, tally.reclaims, tally.priority_evictions);
  print_times("wall time", tally.wall_times);
  print_times("CPU time", tally.cpu_times);
  std::fflush(stdout);
  load.come_to_rest();
  std::printf("    after the last event, %zu more passes in %.1f s of CPU make %d more starts\n",
              tally.cpu_times.size(),
              std::reduce(tally.cpu_times.begin(), tally.cpu_times.end()) / 1000, tally.starts);
  std::fflush(stdout);
}

}  // namespace
}  // namespace drover::scheduler

int main(int count, char** arguments) {
  using namespace drover::scheduler;
  const int events = count > 1 ? std::atoi(arguments[1]) : 2000;
  const auto is_wanted = [&](const Mix& mix) {
    return count < 3 || std::string_view(arguments[2]) == mix.name;
  };
  if (events < 1 || count > 3 || std::ranges::none_of(mixes, is_wanted)) {
    std::fputs("usage: bench-decisions [EVENTS [MIX]]\nThe mixes:", stderr);
    for (const Mix& mix : mixes) std::fprintf(stderr, " %s", mix.name);
    std::fputs("\n", stderr);
    return 2;
  }
  std::printf(
      "\nOne event and the decision after it: %d events, %d projects, %d nodes of %d GPUs\n",
      events, project_count, node_count, gpus_of_node);
  for (const Mix& mix : mixes) {
    if (is_wanted(mix)) measure(mix, events);
  }
}
