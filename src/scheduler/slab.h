#pragma once

#include <optional>
#include <vector>

namespace drover::scheduler {

/// Keeps each value under a small number, which is used again once the value is removed. The
/// scheduler's parts refer to each other by such numbers, so a plain copy of them all is whole.
template <class T>
class Slab {
 public:
  std::size_t add(T value) {
    if (unused_.empty()) {
      unused_.push_back(cells_.size());
      cells_.emplace_back();
    }
    const std::size_t number = unused_.back();
    unused_.pop_back();
    cells_[number] = std::move(value);
    return number;
  }

  void remove(std::size_t number) {
    cells_[number].reset();
    unused_.push_back(number);
  }

  T& operator[](std::size_t number) { return *cells_[number]; }
  const T& operator[](std::size_t number) const { return *cells_[number]; }

  [[nodiscard]] bool empty() const { return unused_.size() == cells_.size(); }

  /// All numbers are below this.
  [[nodiscard]] std::size_t bound() const { return cells_.size(); }

  [[nodiscard]] std::vector<std::size_t> numbers() const {
    std::vector<std::size_t> all;
    for (std::size_t number = 0; number < cells_.size(); ++number) {
      if (cells_[number]) all.push_back(number);
    }
    return all;
  }

 private:
  std::vector<std::optional<T>> cells_;
  std::vector<std::size_t> unused_;
};

}  // namespace drover::scheduler
