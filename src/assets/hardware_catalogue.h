#pragma once

#include "model/hardware.h"
#include "store/store.h"

namespace drover::assets {

/// The imported sets of figures, the latest first, and then the shipped ones that none of them
/// replaces. Thread-safe.
class HardwareCatalogue {
 public:
  explicit HardwareCatalogue(store::Store& store) : store_(store) {}

  [[nodiscard]] Result<std::vector<HardwareSetSummary>> list() const;
  [[nodiscard]] Result<std::vector<HardwareSet>> load(bool with_prices) const;

  /// In place of any set of its name.
  Result<> put(const HardwareSet& set) const;

  /// A shipped set that it replaced is in force again.
  Result<> remove(const std::string& name) const;

 private:
  store::Store& store_;
};

}  // namespace drover::assets
