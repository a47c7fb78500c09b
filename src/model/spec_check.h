#pragma once

// How a file is read: what `drover check --json` prints, and the API answers.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/spec.h"
#include "model/sweep_preview.h"

namespace drover {

/// Of one run.
struct SpecTotals {
  std::int64_t pods = 0;
  Milli gpus;
};
DROVER_RECORD(SpecTotals, (), pods, gpus)

struct SpecCheck {
  WorkloadSpec spec;
  SpecTotals totals;
  std::vector<std::string> warnings;
  std::optional<BatchOptions> batch;
  std::optional<SweepPreview> sweep;
};
DROVER_RECORD(SpecCheck, (), spec, totals, warnings, batch, sweep)

struct SpecReading : SpecCheck {
  /// The line that gave each field, by its name in an error, such as "resources.gpus".
  std::map<std::string, int> lines;
};
DROVER_RECORD(SpecReading, (SpecCheck), lines)

/// One for each workload of a file.
struct SpecReadingList {
  std::vector<SpecReading> specs;
  std::int64_t total = 0;
};
DROVER_RECORD(SpecReadingList, (), specs, total)

struct TableReading {
  SweepTable table;
  std::vector<std::string> warnings;
};
DROVER_RECORD(TableReading, (), table, warnings)

}  // namespace drover
