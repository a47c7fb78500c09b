#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/software.h"
#include "store/store.h"

namespace drover::assets {

/// The shipped entries, and over them those that administrators added. Thread-safe.
class Catalogue {
 public:
  explicit Catalogue(store::Store& store) : store_(store) {}

  /// By name.
  [[nodiscard]] Result<std::vector<Software>> list() const;
  [[nodiscard]] Result<std::optional<Software>> find(const std::string& name) const;

  /// The same, with NotFound in place of nothing.
  [[nodiscard]] Result<Software> get(const std::string& name) const;

  /// Adds or replaces one that `read_software` gave.
  Result<Software> put(Software entry) const;

  /// A shipped entry that it overrode is in force again.
  Result<> remove(const std::string& name) const;

 private:
  store::Store& store_;
};

}  // namespace drover::assets
