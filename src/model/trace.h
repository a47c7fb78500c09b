#pragma once

// A record of past jobs, whichever scheduler wrote it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/spec.h"

namespace drover {

BOOST_DEFINE_ENUM_CLASS(TraceFormat, swf, philly, sacct, drover)

/// Why a row of a trace gives no job.
BOOST_DEFINE_ENUM_CLASS(Skip, no_submit_time, no_run_time, no_resources, never_started, not_ended,
                        step, array)

struct TraceJob {
  std::string id;
  std::string group;  ///< Its project, account, tenant or Unix group.
  std::string user;
  std::string queue;
  TimePoint submitted;
  std::optional<TimePoint> started;
  Duration run_time{};
  std::optional<Duration> time_limit;

  ResourceRequest resources;  ///< For each pod.
  std::optional<int> pods;    ///< Without it, `resources` is a total that may be split over nodes.

  WorkloadType type = WorkloadType::batch;
  std::optional<Priority> priority;
  std::optional<bool> preemptible;
};

struct Trace {
  TraceFormat format = TraceFormat::swf;
  std::vector<TraceJob> jobs;  ///< In no order.
  std::map<Skip, std::int64_t> skipped;
  std::optional<Milli> cpus;  ///< Of the machine, if the trace says.
  std::vector<std::string> warnings;
};

/// How many nodes each tenant owns.
using Tenants = std::map<std::string, std::int64_t>;

}  // namespace drover
