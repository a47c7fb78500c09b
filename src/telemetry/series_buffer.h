#pragma once

#include <map>
#include <span>

#include "telemetry/series.h"
#include "telemetry/series_chunk.h"

namespace drover::telemetry {

/// The ids from `first` to `last`.
struct Workloads {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] bool has(std::int64_t id) const { return id >= first && id <= last; }
};

/// By source and topic. An empty text stands for a note's removal.
using NoteChanges = std::map<std::pair<Source, std::string>, std::string>;

/// What is to be done to the file, in this order.
struct SeriesChanges {
  std::vector<Workloads> forgotten;
  std::vector<std::pair<Source, std::vector<Line>>> readings;
  NoteChanges notes;
};

/// What has yet to be written, within bounds on memory that no one workload can use up.
class SeriesBuffer {
 public:
  static constexpr std::size_t most_series_of_source = 1024;
  static constexpr std::size_t most_series_of_workload = 65'536;

  /// Readings of those sources are dropped unless they are later than that.
  void remember(std::map<Source, TimePoint> latest) { floors_ = std::move(latest); }

  void add(const Source& source, TimePoint at, Duration span, std::span<const Reading> readings,
           TimePoint now);
  void note(const Source& source, std::string_view topic, std::string_view text);
  void forget(Workloads workloads);

  /// Empties it. Sources that have sent nothing since `quiet_since` leave memory.
  SeriesChanges take(TimePoint quiet_since);

  /// Whether it should be written without waiting.
  [[nodiscard]] bool is_filling_up() const;

  /// Whether what the file has of the workload is to go.
  [[nodiscard]] bool has_forgotten(std::int64_t workload) const;
  [[nodiscard]] std::vector<Source> sources_of(std::int64_t workload) const;
  [[nodiscard]] std::vector<Line> lines_of(const Source& source,
                                           const std::vector<std::string_view>& names) const;
  [[nodiscard]] NoteChanges notes_of(std::int64_t workload) const;

  /// When a bound last made it drop a reading.
  [[nodiscard]] std::optional<TimePoint> dropped_at() const { return dropped_at_; }

 private:
  struct Series : Line {
    TimePoint latest;
  };
  struct Feed {
    std::vector<Series> series;
    std::size_t next = 0;  ///< Readings tend to come in the same order each time.
    TimePoint heard_at;
  };
  struct Load {
    std::size_t series = 0;
    std::size_t points = 0;
  };
  struct Group {
    std::map<Source, Feed> feeds;
    Load load;
    NoteChanges notes;
  };

  Series* series_for(const Source& source, const Reading& reading, Feed& feed, Load& load);
  void let_go(const Source& source, const Feed& feed, Load& load);

  std::map<std::int64_t, Group> groups_;  ///< By workload.
  Load load_;
  std::map<Source, TimePoint> floors_;
  std::vector<Workloads> forgotten_;
  std::size_t note_count_ = 0;
  std::optional<TimePoint> dropped_at_;
};

}  // namespace drover::telemetry
