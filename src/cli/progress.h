#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace drover::cli {

/// A line on standard error that follows a transfer and is erased at its end. Only on a terminal.
class Progress {
 public:
  Progress(std::string label, std::optional<std::uint64_t> total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::size_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  std::optional<std::uint64_t> total_;
  std::optional<std::size_t> width_;
  std::uint64_t done_ = 0;
  Clock::time_point began_ = Clock::now();
  std::optional<Clock::time_point> drawn_;
};

}  // namespace drover::cli
