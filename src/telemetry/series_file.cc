// What goes into a SeriesFile, and comes out. How it ages and keeps its size is in
// series_upkeep.cc.

#include "telemetry/series_file.h"

#include <algorithm>

namespace drover::telemetry {
namespace {

using store::Cells;
using store::Row;

constexpr std::int64_t format = 1;

// No write-ahead log, whose size a slow reader would decide. Charts can do without the last commit
// after a power cut.
constexpr const char* settings =
    "PRAGMA page_size = 4096; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = NORMAL; "
    "PRAGMA secure_delete = OFF; PRAGMA cache_size = -4000";

// Both indexes begin with the shelf, so that the rows which come and go lie on few pages.
constexpr const char* schema = R"(
CREATE TABLE chunks (
  id INTEGER PRIMARY KEY,
  workload INTEGER NOT NULL, position INTEGER NOT NULL, attempt INTEGER NOT NULL,
  rank INTEGER NOT NULL, shelf INTEGER NOT NULL, earliest INTEGER NOT NULL,
  latest INTEGER NOT NULL, data BLOB NOT NULL
) STRICT;
CREATE INDEX by_source ON chunks (shelf, workload, position, attempt, rank, latest, earliest);
CREATE INDEX by_age ON chunks (shelf, latest);

CREATE TABLE notes (
  workload INTEGER NOT NULL, position INTEGER NOT NULL, attempt INTEGER NOT NULL,
  rank INTEGER NOT NULL, topic TEXT NOT NULL, text TEXT NOT NULL, at INTEGER NOT NULL,
  PRIMARY KEY (workload, position, attempt, rank, topic)
) STRICT, WITHOUT ROWID;
CREATE INDEX notes_by_age ON notes (at);

CREATE TABLE horizons (tier INTEGER PRIMARY KEY, at INTEGER NOT NULL) STRICT;
)";

constexpr std::size_t most_points_of_chunk = 8192;

/// The pages of indexes that one row may change, on average.
constexpr std::int64_t row_overhead = 2048;

std::int64_t count_of(TimePoint time) {
  return time.time_since_epoch().count();
}

/// A backlog may be too long for one chunk.
std::vector<std::vector<Line>> in_chunks(const std::vector<Line>& lines) {
  std::vector<std::vector<Line>> chunks(1);
  std::size_t room = most_points_of_chunk;
  for (const Line& line : lines) {
    for (std::span<const Point> left = line.points; !left.empty();) {
      if (room == 0) {
        chunks.emplace_back();
        room = most_points_of_chunk;
      }
      const auto part = left.first(std::min(room, left.size()));
      chunks.back().push_back({line.name, line.label, {part.begin(), part.end()}});
      left = left.subspan(part.size());
      room -= part.size();
    }
  }
  return chunks;
}

}  // namespace

Cells SeriesFile::cells_of(const Source& source) {
  return {source.workload, source.position, std::int64_t{source.attempt},
          std::int64_t{source.rank}};
}

Source SeriesFile::source_in(const Row& row) {
  return {row.integer(0), row.integer(1), static_cast<int>(row.integer(2)),
          static_cast<int>(row.integer(3))};
}

Result<std::unique_ptr<SeriesFile>> SeriesFile::open(const std::string& path, Bytes size) {
  std::unique_ptr<SeriesFile> file(new SeriesFile(TRY(store::Database::open(path))));
  TRY(file->set_up(path));
  file->size_ = size;
  return file;
}

Result<> SeriesFile::set_up(const std::string& path) {
  const std::int64_t found = TRY(pragma("user_version"));
  if (found > format) {
    return fail(ErrorCode::Unsupported, formatted("a later version of Drover wrote {}", path));
  }
  TRY(database_->run_script(settings));
  const std::int64_t tables =
      TRY(database_->integer("SELECT count(*) FROM sqlite_schema WHERE type = 'table'"))
          .value_or(0);
  if (found == 0 && tables == 0) {
    TRY(database_->run_script("PRAGMA auto_vacuum = INCREMENTAL"));
    return database_->transaction([&] {
      return database_->run_script(formatted("{}PRAGMA user_version = {}", schema, format).c_str());
    });
  }
  if (found != format || tables != 3) return store::fail_damaged(path, "its tables are not there");
  return database_->run("SELECT tier, at FROM horizons", {}, [&](const Row& row) -> Result<> {
    const auto tier = static_cast<std::size_t>(row.integer(0));
    if (tier < tiers.size()) horizons_.at(tier) = TimePoint(Duration(row.integer(1)));
    return {};
  });
}

Result<std::int64_t> SeriesFile::pragma(const char* name) {
  return TRY(database_->integer(formatted("PRAGMA {}", name))).value_or(0);
}

Result<std::int64_t> SeriesFile::insert(Shelf shelf, const Source& source,
                                        const std::vector<Line>& lines) {
  if (lines.empty()) return 0;
  TimePoint earliest = TimePoint::max();
  TimePoint latest = TimePoint::min();
  for (const Line& line : lines) {
    earliest = std::min(earliest, line.points.front().at);
    latest = std::max(latest, line.points.back().at);
  }
  std::string data = pack(lines);
  const std::int64_t size = std::ssize(data) + row_overhead;
  Cells cells = cells_of(source);
  cells.insert(cells.end(), {shelf, count_of(earliest), count_of(latest)});
  cells.emplace_back(std::move(data));
  TRY(database_->run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, CAST(? AS BLOB))",
                     cells));
  return size;
}

Result<> SeriesFile::append(const std::vector<std::pair<Source, std::vector<Line>>>& readings) {
  auto next = readings.begin();
  Source source;
  std::vector<std::vector<Line>> chunks;
  const auto has_more = [&] { return !chunks.empty() || next != readings.end(); };
  const auto append_batch = [&]() -> Result<> {
    for (std::int64_t room = batch_bytes(); room > 0 && has_more(); chunks.pop_back()) {
      if (chunks.empty()) {
        source = next->first;
        chunks = in_chunks(next->second);
        ++next;
      }
      room -= TRY(insert(open_shelf(0), source, chunks.back()));
    }
    return {};
  };
  while (has_more()) TRY(write(append_batch));
  return {};
}

Result<> SeriesFile::write_notes(const NoteChanges& notes, TimePoint now) {
  auto next = notes.begin();
  const auto write_batch = [&]() -> Result<> {
    for (std::int64_t left = batch_bytes() / row_overhead; left >= 0 && next != notes.end();
         --left, ++next) {
      const auto& [subject, text] = *next;
      Cells cells = cells_of(subject.first);
      cells.emplace_back(subject.second);
      if (text.empty()) {
        TRY(database_->run(
            "DELETE FROM notes WHERE (workload, position, attempt, rank, topic) = (?, ?, ?, ?, ?)",
            cells));
        continue;
      }
      cells.insert(cells.end(), {text, count_of(now)});
      TRY(database_->run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)", cells));
      if (most_notes_held_) ++*most_notes_held_;
    }
    return {};
  };
  while (next != notes.end()) TRY(write(write_batch));
  return {};
}

bool SeriesFile::is_seen(Shelf shelf, const Window& window) {
  return shelf == sealed_shelf(window.tier) || (shelf <= open_shelf(window.tier) && shelf % 2 == 0);
}

Result<std::vector<Source>> SeriesFile::sources_of(std::int64_t workload, const Window& window) {
  std::vector<Source> sources;
  for (Shelf shelf = 0; shelf < shelves; ++shelf) {
    if (!is_seen(shelf, window)) continue;
    TRY(database_->run(
        "SELECT DISTINCT workload, position, attempt, rank FROM chunks INDEXED BY by_source "
        "WHERE shelf = ? AND workload = ? AND latest > ? AND earliest <= ?",
        {shelf, workload, count_of(window.start), count_of(window.end)},
        [&](const Row& row) -> Result<> {
          sources.push_back(source_in(row));
          return {};
        }));
  }
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  return sources;
}

Result<> SeriesFile::read(const Source& source, const Window& window,
                          const std::function<void(std::string_view chunk)>& take) {
  for (Shelf shelf = 0; shelf < shelves; ++shelf) {
    if (!is_seen(shelf, window)) continue;
    Cells cells = cells_of(source);
    cells.insert(cells.end(), {shelf, count_of(window.start), count_of(window.end)});
    TRY(database_->run(
        "SELECT data FROM chunks INDEXED BY by_source WHERE workload = ? AND position = ? AND "
        "attempt = ? AND rank = ? AND shelf = ? AND latest > ? AND earliest <= ?",
        cells, [&](const Row& row) -> Result<> {
          take(row.text(0));
          return {};
        }));
  }
  return {};
}

Result<NoteChanges> SeriesFile::notes_of(std::int64_t workload, TimePoint since) {
  NoteChanges notes;
  TRY(database_->run(
      "SELECT workload, position, attempt, rank, topic, text FROM notes "
      "WHERE workload = ? AND +at > ?",
      {workload, count_of(since)}, [&](const Row& row) -> Result<> {
        notes.emplace(std::pair(source_in(row), std::string(row.text(4))), row.text(5));
        return {};
      }));
  return notes;
}

Result<std::map<Source, TimePoint>> SeriesFile::latest() {
  std::map<Source, TimePoint> found;
  for (const Shelf shelf : {open_shelf(0), sealed_shelf(0)}) {
    TRY(database_->run(
        "SELECT workload, position, attempt, rank, latest FROM chunks INDEXED BY by_age "
        "WHERE shelf = ? ORDER BY latest DESC LIMIT ?",
        {shelf, std::int64_t{shelf == open_shelf(0) ? 20'000 : 2'000}},
        [&](const Row& row) -> Result<> {
          TimePoint& time = found[source_in(row)];
          time = std::max(time, TimePoint(Duration(row.integer(4))));
          return {};
        }));
  }
  return found;
}

}  // namespace drover::telemetry
