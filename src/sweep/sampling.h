#pragma once

// Numbers between 0 and 1, both left out, each computed from its counter alone and with whole
// numbers only. Seeds that users have recorded depend on every bit of this: never change it.

#include <cstdint>
#include <string_view>

namespace drover::sweep {

/// One parameter's numbers. They depend on its name, and on no other parameter.
class Stream {
 public:
  Stream(std::int64_t seed, std::string_view name);

  [[nodiscard]] double random(std::int64_t sample) const;

  /// The `size` samples from `first` on have one number in each of `size` equal intervals.
  [[nodiscard]] double stratified(std::int64_t sample, std::int64_t first, std::int64_t size) const;

  /// A coordinate of Sobol's sequence, under Owen's scrambling. `sample` is under 2^20, and
  /// `dimension` under twice the most parameters.
  [[nodiscard]] double sobol(std::int64_t sample, std::size_t dimension) const;

 private:
  std::uint64_t key_;
};

}  // namespace drover::sweep
