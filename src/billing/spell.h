#pragma once

#include <vector>

#include "model/ledger.h"
#include "model/resources.h"

namespace drover::billing {

/// Whose credit some work spends.
struct Payer {
  std::string project;
  std::string user;

  auto operator<=>(const Payer&) const = default;
};

/// An attempt that ran, from its true start to its true end.
struct Spell {
  Payer payer;
  std::int64_t workload = 0;
  std::optional<std::int64_t> index;
  int attempt = 1;
  std::string pool;
  Resources held;
  Money rate;
  TimePoint start;
  TimePoint end;
};

/// The part of a spell that lies in one month.
struct Instalment {
  TimePoint start;
  TimePoint end;
  UsageRow usage;
};

/// Their costs add up to exactly that of the whole.
std::vector<Instalment> instalments_of(const Spell& spell);

}  // namespace drover::billing
