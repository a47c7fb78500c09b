#pragma once

// What `GET /summary` answers.

#include "model/report.h"

namespace drover {

struct PhaseCount {
  Phase phase = Phase::Creating;
  std::int64_t workloads = 0;
};
DROVER_RECORD(PhaseCount, (), phase, workloads)

/// What some workloads hold, and what they wait for.
struct Occupancy {
  std::int64_t running_runs = 0;
  std::int64_t pending_runs = 0;
  Resources allocated;
  Resources pending;
};
DROVER_RECORD(Occupancy, (), running_runs, pending_runs, allocated, pending)

struct NamedOccupancy : Occupancy {
  std::string name;
};
DROVER_RECORD(NamedOccupancy, (Occupancy), name)

struct SummaryReport : Occupancy {
  std::int64_t workloads = 0;
  std::vector<PhaseCount> phases;  ///< Those that have any.

  // Those that hold or wait for anything, and first who holds the most.
  std::vector<NamedOccupancy> projects;
  std::vector<NamedOccupancy> users;
};
DROVER_RECORD(SummaryReport, (Occupancy), workloads, phases, projects, users)

}  // namespace drover
