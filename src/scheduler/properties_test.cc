// Rules that hold on any cluster, tried on random ones. Drill checks those about single decisions
// in every test. DROVER_TEST_SEEDS says how many seeds to try, and DROVER_TEST_SEED the first. A
// seed that fails alone also prints the cluster.

#include <gtest/gtest.h>

#include "base/json.h"
#include "base/mapping.h"
#include "scheduler/drill.h"

namespace drover::scheduler {
namespace {

using Workload = Drill::Workload;
using Held = Drill::Run;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

void print(std::ostream& out, const Job& job) {
  const auto& [gpus, cpus, memory, exclusive, pods, pools, licenses, roles] = job.request;
  out << "job " << job.id << " of " << job.project << "/" << job.user << " in " << job.queue
      << ", priority " << static_cast<int>(job.priority) << (job.preemptible ? " preemptible" : "")
      << ", limit " << format_duration(job.time_limit.value_or(0s)) << ": " << pods << " x ("
      << gpus.cards << " x "
      << (gpus.memory > Bytes{} ? format_bytes(gpus.memory) : format_milli(gpus.share)) << " GPU, "
      << format_milli(cpus) << " CPU, " << format_bytes(memory) << (exclusive ? ", exclusive" : "")
      << ") " << testing::PrintToString(pools) << testing::PrintToString(licenses);
  for (const auto& [count, each] : roles) out << " " << count << " x " << to_json(each);
}

std::string picture_of(const Drill& drill) {
  std::ostringstream out;
  for (const Node& node : drill.site.nodes) {
    out << "\n"
        << node.pool << "/" << node.name << ": " << format_milli(node.cpus) << " CPU, "
        << format_bytes(node.memory) << ", " << std::min<std::int64_t>(node.most_pods, 99)
        << " pods" << (drill.site.organization.drain_of(node.name) != nullptr ? ", drained;" : ";");
    if (node.picks_gpus) {
      out << " " << write_json(to_value(pool_of(drill.site, node.pool).mode)) << " " << node.outage
          << (node.mixes_roles ? " mixing" : "") << " foreign "
          << write_json(to_value(node.foreign)) << ";";
    }
    for (const Gpu& gpu : node.gpus) {
      out << " " << format_bytes(gpu.memory) << (gpu.foreign_process ? "(foreign)" : "");
    }
  }
  for (const auto& [ticket, run] : drill.runs) {
    print(out << (run.is_leaving ? "\nleaving: " : "\nrunning: "), run.job);
    for (const Placement& pod : run.pods)
      out << " " << pod.node << testing::PrintToString(pod.gpus);
  }
  for (const auto& [id, workload] : drill.workloads) {
    if (workload.waiting > 0) print(out << "\nwaiting: ", workload.job);
  }
  return out.str();
}

void for_each_seed(std::uint64_t usual_count, void (*play)(Drill&)) {
  const std::uint64_t first = setting("DROVER_TEST_SEED", 1);
  const std::uint64_t count = setting("DROVER_TEST_SEEDS", usual_count);
  for (std::uint64_t seed = first; seed - first < count; ++seed) {
    Drill drill(seed);
    try {
      play(drill);
    } catch (const std::exception& broken) {
      ADD_FAILURE() << "DROVER_TEST_SEED=" << seed << ", decision " << drill.history.size() << ": "
                    << broken.what() << (count == 1 ? picture_of(drill) : "");
    }
  }
}

Workload random_workload(Drill& drill) {
  Dice& dice = drill.dice;
  return {random_job(dice, drill.site), dice.pick({1, 1, 1, 1, 2, 6}),
          dice.between(1, 120) * dice.pick({1s, 60s, 60s}), dice.pick({0s, 1s, 30s, 600s})};
}

void change_site(Drill& drill) {
  Dice& dice = drill.dice;
  Node& node = dice.one_of(drill.site.nodes);
  std::vector<Drain>& drains = drill.site.organization.drains;
  if (node.picks_gpus && dice.chance(70)) return drill.change_health(node);
  if (dice.chance(30)) {
    shuffle_rules(dice, drill.site);
  } else if (dice.chance(40) && !node.gpus.empty() && !node.picks_gpus) {
    Gpu& gpu = dice.one_of(node.gpus);
    gpu.foreign_process = !gpu.foreign_process;
  } else if (dice.chance(60) && !drains.empty()) {
    drains.pop_back();
  } else {
    drains.push_back({node.name});
  }
  drill.configure();
}

void change_workload(Drill& drill) {
  Dice& dice = drill.dice;
  const auto& [id, workload] = dice.one_of(drill.workloads);
  if (dice.chance(40)) return drill.cancel(id);
  Job job = workload.job;
  if (dice.chance(40)) job.priority = dice.priority();
  if (dice.chance(30)) job.request = random_request(dice, drill.site);
  drill.update(id, job, dice.between(0, 3));
}

/// One thing that users, administrators or time may do, and the decision after it.
void live_a_moment(Drill& drill) {
  Dice& dice = drill.dice;
  const int what = dice.between(1, 100);
  if (what <= 45) return drill.advance(drill.now + dice.pick({1s, 60s, 900s, 3600s}));
  if (what <= 80 || drill.workloads.empty()) {
    drill.submit(random_workload(drill));
  } else if (what <= 90) {
    change_workload(drill);
  } else if (what <= 94) {
    change_site(drill);
  } else if (what <= 96) {
    drill.restart();
  } else if (!drill.runs.empty()) {
    drill.checkpoint(dice.one_of(drill.runs).first);
  }
  drill.decide();
}

void remove_windows(Drill& drill) {
  for (QueueConfig& queue : drill.site.config.queues) queue = {queue.name};
  drill.configure();
}

void wait_until_quiet(Drill& drill) {
  for (int events = 0; drill.next_event() != never; ++events) {
    require(events < 1000, "with no arrivals, preemption ends");
    drill.report_nodes();
    drill.advance();
  }
}

/// Leaves work running that never ends, and nothing waiting.
void fill_for_good(Drill& drill) {
  remove_windows(drill);
  for (int count = 0; count < 25; ++count) {
    Workload workload = random_workload(drill);
    workload.length = workload.job.time_limit = std::nullopt;
    drill.submit(workload);
  }
  drill.decide();
  wait_until_quiet(drill);
  for (const auto& [id, workload] : drill.workloads) drill.update(id, workload.job, 0);
  drill.advance(drill.now + 5min);
}

bool has_quota(const Site& site, const std::string& name, const std::string& pool) {
  const Project* project = site.organization.project(name);
  return project != nullptr && project->allowance_in(pool).quota != Amounts{};
}

/// Gives a project a quota of everything, in no department.
void entitle(Site& site, const std::string& name) {
  Project& project = *std::ranges::find(site.organization.projects, name, &Project::name);
  project = {{{.quota = {whole(1000), whole(1000), gibibytes(100'000)}}, name, project.weight}};
}

TEST(Properties, DecisionsAndReasonsAreRightWhateverHappens) {
  for_each_seed(30, [](Drill& drill) {
    for (int moment = 0; moment < 150; ++moment) {
      live_a_moment(drill);
      drill.check_explanations();
    }
  });
}

TEST(Properties, EveryJobThatCanFitStartsInTheEnd) {
  for_each_seed(20, [](Drill& drill) {
    if (drill.dice.chance(15)) drill.site.config.scheduling.policy = Policy::easy;
    drill.configure();
    for (int moment = 0; moment < 100; ++moment) live_a_moment(drill);
    const TimePoint deadline = drill.now + std::chrono::days(30);
    for (const auto& [id, workload] : drill.workloads) {
      while (workload.waiting > 0 && Books(drill.site).could_start(workload.job)) {
        require(drill.next_event() < deadline, "a job that can fit starts in the end", id);
        drill.advance();
      }
    }
  });
}

TEST(Properties, PreemptionEndsAlthoughNothingFinishes) {
  for_each_seed(20, [](Drill& drill) {
    remove_windows(drill);
    for (int count = 0; count < 30; ++count) {
      Workload workload = random_workload(drill);
      workload.length = workload.job.time_limit = std::nullopt;
      drill.submit(workload);
      drill.advance(drill.now + drill.dice.pick({0s, 10s, 3600s}));
    }
    wait_until_quiet(drill);
    drill.check_explanations();
  });
}

// One job asks at a time here, since room that is kept for another may call for more victims.
TEST(Properties, NoVictimCouldHaveBeenSpared) {
  for_each_seed(30, [](Drill& drill) {
    fill_for_good(drill);
    const Drill full = drill;
    Dice dice = drill.dice;
    for (int count = 0; count < 15; ++count) {
      drill = full;
      const Job job = random_job(dice, drill.site);
      const std::int64_t id = drill.submit({job});
      for (const Eviction& eviction : drill.decide().evictions) {
        const Held& victim = drill.runs.at(eviction.ticket);
        // Such a victim may go to bring its project within its quota, and not for its room.
        if (victim.job.project == job.project &&
            has_quota(drill.site, job.project, victim.pool())) {
          continue;
        }
        const auto stays = [&](const Held& run) { return !run.is_leaving || &run == &victim; };
        require(!drill.books_of(stays).could_start(job, victim.pool()), "every victim is needed",
                id);
      }
    }
  });
}

TEST(Properties, WorkWithinItsQuotaGetsRoomFromThoseWhoHaveNone) {
  for_each_seed(30, [](Drill& drill) {
    for (Project& project : drill.site.organization.projects) {
      if (drill.dice.chance(70)) project = {{{}, project.name, project.weight, project.rank}};
    }
    entitle(drill.site, "d");
    fill_for_good(drill);
    const Drill full = drill;
    Dice dice = drill.dice;
    const Books firm = full.books_of([&](const Held& run) {
      const Project* project = drill.site.organization.project(run.job.project);
      return !run.job.preemptible || drill.is_protected(run) ||
             has_quota(drill.site, run.job.project, run.pool()) ||
             (project != nullptr && project->department);
    });
    for (int count = 0; count < 15; ++count) {
      Job job = random_job(dice, drill.site);
      job.project = "d";
      job.request.licenses.clear();  // Their holders may be in another pool.
      if (!firm.could_start(job)) continue;
      drill = full;
      const std::int64_t id = drill.submit({job});
      require(!drill.decide().starts.empty() || drill.is_making_room(id), "lent room is reclaimed",
              id);
    }
  });
}

// What may go first for ever is kept out of the stream: higher priorities of the job's own project,
// and work within its quota while the job is beyond its own.
TEST(Properties, AnEndlessStreamOfSmallJobsStarvesNothing) {
  for_each_seed(20, [](Drill& drill) {
    Dice& dice = drill.dice;
    Site& site = drill.site;
    Job large = random_job(dice, site);
    large.project = "a";
    if (dice.chance(40)) {
      entitle(site, large.project);
    } else {
      for (Project& project : site.organization.projects) {
        project.quota = {};
        project.pools.clear();
      }
    }
    remove_windows(drill);
    for (int tries = 0; tries < 50; ++tries) {
      const Request request = std::exchange(large.request, random_request(dice, site));
      const auto cards_of = [](const Request& one) { return one.pods * one.gpus.cards; };
      const bool is_larger = tries == 0 || cards_of(large.request) > cards_of(request);
      if (!is_larger || !Books(site).could_start(large)) large.request = request;
    }
    if (!Books(site).could_start(large)) return;

    const int with_limits = dice.pick({0, 50, 100});
    const auto flow = [&] {
      for (int count = 0; count < 4; ++count) {
        Workload small{random_job(dice, site), dice.between(1, 3), dice.between(60, 600) * 1min};
        small.job.request = {{dice.pick({0, 1, 1, 1}), whole(1)}, whole(2)};
        small.job.time_limit = dice.chance(with_limits) ? std::optional(10h) : std::nullopt;
        if (small.job.project == large.project) {
          small.job.priority = std::min(small.job.priority, large.priority);
        }
        const auto backlog = std::ranges::count_if(
            drill.workloads, [](const auto& entry) { return entry.second.waiting > 0; });
        if (backlog < 12 && Books(site).could_start(small.job)) drill.submit(small);
      }
      drill.report_nodes();
      drill.advance(drill.now + 1h);
    };
    for (int count = 0; count < 10; ++count) flow();
    const std::int64_t id = drill.submit({large, 1, 1h});
    const TimePoint deadline = drill.now + std::chrono::days(10);
    while (drill.workloads.at(id).waiting > 0) {
      require(drill.now < deadline, "a large job starts among endless small ones", id);
      flow();
    }
  });
}

TEST(Properties, TheSameInputGivesTheSameDecisionsAlsoInACopy) {
  for_each_seed(8, [](Drill& drill) {
    const auto live = [](Drill& one) {
      for (int moment = 0; moment < 60; ++moment) live_a_moment(one);
    };
    auto twin = std::make_unique<Drill>(drill);
    twin->restart();
    live(drill);
    live(*twin);
    require(twin->history == drill.history, "the same input gives the same decisions");

    Drill copy = *twin;
    live(*twin);
    twin.reset();
    live(copy);
    live(drill);
    require(copy.history == drill.history, "a copy decides as the original does");
  });
}

}  // namespace
}  // namespace drover::scheduler
