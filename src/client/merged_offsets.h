#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace drover::client {

/// Counts how much of each pod's log has arrived in a merged one, so as to go on from there.
class MergedOffsets {
 public:
  /// From the header Drover-Offsets.
  explicit MergedOffsets(std::string_view start);

  void count(std::string_view bytes);

  /// For the `offsets` parameter.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_midline() const { return is_in_text_ || !prefix_.empty(); }

 private:
  std::vector<std::int64_t> offsets_;
  std::string prefix_;
  std::size_t rank_ = 0;
  bool is_in_text_ = false;
};

}  // namespace drover::client
