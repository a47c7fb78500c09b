#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "base/quantity.h"
#include "base/result.h"
#include "telemetry/series.h"

namespace drover::telemetry {

/// Time series, in a directory of their own. Older readings are rolled up, and the oldest dropped.
/// Trouble here costs charts, and never a workload. Thread-safe.
class SeriesStore {
 public:
  struct Bounds {
    Duration retention{};
    Bytes size;           ///< On disk.
    Duration interval{};  ///< Between the readings of a series.
  };

  /// What cannot be opened is reported by `problem`.
  SeriesStore(const std::string& directory, Bounds bounds, std::function<TimePoint()> clock = now);

  /// Writes what is still in memory.
  ~SeriesStore();

  void configure(Bounds bounds);

  /// Readings of the `span` that ended `at`. They can be read at once. One that is not finite, or
  /// is no later than its series' latest, is dropped. It does not wait for the disk.
  void add(const Source& source, TimePoint at, Duration span, std::span<const Reading> readings);

  /// Keeps a sentence about a source, such as why something is not measured. An empty one removes
  /// it.
  void note(const Source& source, std::string_view topic, std::string_view text);

  /// At most `most` steps over that time, none shorter than what is stored of it. They may begin a
  /// little earlier and end a little later, so as to hold whole roll-ups.
  [[nodiscard]] Steps steps_for(TimePoint start, TimePoint end, std::size_t most) const;

  /// Hands over, one at a time, each series with one of these names that has a reading in the
  /// steps.
  Result<> read(std::int64_t workload, std::span<const std::string_view> names,
                const std::function<bool(const Source&)>& is_wanted, const Steps& steps,
                const std::function<void(Track)>& take) const;

  /// By source, and then by topic.
  [[nodiscard]] Result<std::map<Source, std::map<std::string, std::string>>> notes(
      std::int64_t workload) const;

  void forget(std::int64_t workload);

  /// That workload and all with higher ids, which a restored database will give out again.
  void forget_from(std::int64_t workload);

  /// Writes what is in memory and rolls up what is due, as it does by itself within 20 seconds.
  void flush();

  [[nodiscard]] Bytes size() const;

  /// A sentence for an administrator, or nothing.
  [[nodiscard]] std::string problem() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::telemetry
