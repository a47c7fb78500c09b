#pragma once

// What advice rests on: imported figures, the pools' history, and profiles' measurements.

#include <map>

#include "model/hardware.h"
#include "store/database.h"

namespace drover::store {

/// The latest import first.
Result<std::vector<HardwareSetSummary>> list_hardware(Database& database);
Result<std::vector<HardwareSet>> load_hardware(Database& database, bool with_prices);
Result<> put_hardware(Database& database, const HardwareSet& set);
Result<> remove_hardware(Database& database, const std::string& name);

/// Each run of the workload that completes is then a measurement of `benchmark`, for as long as the
/// workload is not deleted.
Result<> mark_measured(Database& database, std::int64_t workload, const std::string& benchmark);

/// A project's latest few thousand.
Result<std::vector<Measurement>> list_measurements(Database& database, const std::string& project);

struct PoolHistory {
  TrackRecord record;
  TimePoint latest;
};

/// By pool, from a bounded number of recent attempts.
Result<std::map<std::string, PoolHistory>> pool_histories(Database& database);

}  // namespace drover::store
