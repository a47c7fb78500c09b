#pragma once

#include <csignal>

#include "protocol/kubernetes_access.h"
#include "protocol/sample_file.h"
#include "runner/sampling/sample_log.h"
#include "runner/sampling/sampler.h"

namespace drover::runner::kubernetes {

/// The main container's runner leaves its samples and totals in the private directory.
class SampleShelf {
 public:
  SampleShelf();

  void add(std::vector<protocol::Sample> samples, const std::optional<Consumption>& used);

  /// Has each part::news pass on the rest, and end.
  void close();

 private:
  sampling::SampleLog log_;
};

/// Tells a part::news that nothing more will be put on the shelf.
inline constexpr int closing_signal = SIGUSR1;

/// What a part::news passes on: from the shelf, or where there is no runner, as it measures it.
class SampleFeed {
 public:
  explicit SampleFeed(const protocol::kubernetes::SampleOrder& order);

  /// What to wait for before the next `advance`.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] sampling::Sampler::Clock::time_point deadline() const;
  void advance();

  /// Adds what is new. True if there is more.
  bool fill(protocol::kubernetes::News& news);

 private:
  protocol::SampleCursor cursor_;
  protocol::Launch launch_;
  std::optional<sampling::Sampler> sampler_;
  std::string totals_path_;
  std::optional<Consumption> earlier_;  ///< What was measured for earlier servers.
};

}  // namespace drover::runner::kubernetes
