#pragma once

#include <array>
#include <memory>

#include "base/quantity.h"
#include "store/database.h"
#include "telemetry/series_buffer.h"

namespace drover::telemetry {

/// One resolution at which readings are kept.
///
/// What comes into a tier is first an open chunk. In time a source's open chunks are sealed into
/// one, and in the same transaction rolled up into an open chunk of the next tier. So a tier's own
/// chunks and the open ones of finer tiers hold each reading exactly once.
struct Tier {
  Duration width;
  Duration open_for;
  Duration kept_for;  ///< At most.
};

inline constexpr std::array<Tier, 4> tiers{{{1ms, 10min, 25h},
                                            {1min, 3h, std::chrono::days(8)},
                                            {10min, 24h, std::chrono::days(35)},
                                            {1h, std::chrono::days(7), longest_duration}}};

/// For each tier, the moment after which it has lost nothing that a coarser one has.
using Horizons = std::array<TimePoint, tiers.size()>;

/// What a read looks at: the points after `start`, and up to `end`.
struct Window {
  std::size_t tier = 0;
  TimePoint start;
  TimePoint end;
};

/// The SQLite file of a SeriesStore. For one thread at a time.
class SeriesFile {
 public:
  /// Creates it if need be. Internal if it is damaged, and Unsupported if a later Drover wrote it.
  static Result<std::unique_ptr<SeriesFile>> open(const std::string& path, Bytes size);

  /// Drops the finest and oldest until the file, with its journal, fits `size`.
  Result<> keep_within(Bytes size);

  Result<> forget(const std::vector<Workloads>& workloads);
  Result<> append(const std::vector<std::pair<Source, std::vector<Line>>>& readings);
  Result<> write_notes(const NoteChanges& notes, TimePoint now);

  /// Does one short transaction of the sealing and dropping that is due. False if none was.
  Result<bool> tidy(TimePoint now, Duration retention);

  /// In order.
  Result<std::vector<Source>> sources_of(std::int64_t workload, const Window& window);
  Result<> read(const Source& source, const Window& window,
                const std::function<void(std::string_view chunk)>& take);
  Result<NoteChanges> notes_of(std::int64_t workload, TimePoint since);

  /// The time of the last reading of each source that was heard of lately.
  Result<std::map<Source, TimePoint>> latest();

  [[nodiscard]] const Horizons& horizons() const { return horizons_; }

 private:
  /// Where a chunk lies: twice its tier, and one more once it is sealed.
  using Shelf = std::int64_t;
  static constexpr Shelf shelves = 2 * std::ssize(tiers);
  static Shelf open_shelf(std::size_t tier) { return 2 * static_cast<Shelf>(tier); }
  static Shelf sealed_shelf(std::size_t tier) { return open_shelf(tier) + 1; }
  static bool is_seen(Shelf shelf, const Window& window);
  static store::Cells cells_of(const Source& source);
  static Source source_in(const store::Row& row);

  explicit SeriesFile(std::unique_ptr<store::Database> database) : database_(std::move(database)) {}
  Result<> set_up(const std::string& path);

  /// Makes room, and then runs `work`, which may change about `batch_bytes` of the file.
  Result<> write(const std::function<Result<>()>& work);
  [[nodiscard]] std::int64_t batch_bytes() const;
  Result<std::int64_t> insert(Shelf shelf, const Source& source, const std::vector<Line>& lines);
  Result<std::int64_t> seal(std::size_t tier, const Source& source);
  Result<bool> drop(Shelf shelf, TimePoint before, bool moves_horizon);
  Result<bool> drop_notes(TimePoint before);
  Result<std::int64_t> pragma(const char* name);
  Result<> make_room();
  Result<> shrink();

  std::unique_ptr<store::Database> database_;
  Bytes size_;
  Horizons horizons_{};
  std::optional<std::int64_t> most_notes_held_;  ///< Since they were last counted.
};

}  // namespace drover::telemetry
