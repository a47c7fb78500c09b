#pragma once

// What advice rests on: imported figures, and the pools' history.

#include <map>

#include "model/hardware.h"
#include "store/database.h"

namespace drover::store {

/// The latest import first.
Result<std::vector<HardwareSetSummary>> list_hardware(Database& database);
Result<std::vector<HardwareSet>> load_hardware(Database& database, bool with_prices);
Result<> put_hardware(Database& database, const HardwareSet& set);
Result<> remove_hardware(Database& database, const std::string& name);

struct PoolHistory {
  TrackRecord record;
  TimePoint latest;
};

/// By pool, from a bounded number of recent attempts.
Result<std::map<std::string, PoolHistory>> pool_histories(Database& database);

}  // namespace drover::store
