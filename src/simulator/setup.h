#pragma once

// What a trace is replayed under. docs/simulate.md describes each key.

#include "model/organization.h"
#include "model/trace.h"

namespace drover::simulator {

/// Changes the jobs that all of its lists match. An empty list matches any.
struct JobRule {
  std::vector<std::string> projects;
  std::vector<std::string> users;
  std::vector<std::string> queues;
  std::optional<Priority> priority;
  std::optional<bool> preemptible;
};
DROVER_RECORD(JobRule, (), projects, users, queues, priority, preemptible)

/// What of a job names its project.
BOOST_DEFINE_ENUM_CLASS(Grouping, group, user, none)

struct Setup {
  Config config;
  Organization organization;
  std::map<std::string, std::int64_t> nodes;  ///< By pool, where it is given.
  Tenants tenants;
  std::vector<JobRule> rules;  ///< A later one overrides an earlier.
  std::optional<Grouping> project_by;
  Duration grace_period{};
  std::optional<Duration> checkpoint_interval;
};

/// Reads a server's configuration that may also have `departments`, `projects` and `jobs`, and
/// `nodes` in each pool. Errors name their field and line.
Result<Setup> read_setup(const Value& document);

}  // namespace drover::simulator
