// How a SeriesFile ages, and keeps to its size.
//
// Of that size, data is kept to 12/16. The file may grow to 14/16, which SQLite enforces. The rest
// is for the journal of one transaction, so each changes only a small part of the file.

#include <algorithm>
#include <iterator>

#include "telemetry/series_file.h"

namespace drover::telemetry {
namespace {

using store::Cells;
using store::Row;

constexpr std::int64_t page_size = 4096;
constexpr Bytes largest_batch = mebibytes(2);

/// Open chunks are sealed together up to this.
constexpr std::int64_t chunk_size = 64 << 10;

/// With one note for each page, notes take a small part of the file at most.
std::int64_t most_notes_in(Bytes size) {
  return size.count / page_size;
}

std::int64_t sixteenths_of(Bytes size, std::int64_t count) {
  return size.count / page_size * count / 16;
}

}  // namespace

std::int64_t SeriesFile::batch_bytes() const {
  return std::min(size_.count / 64, largest_batch.count);
}

Result<> SeriesFile::write(const std::function<Result<>()>& work) {
  TRY(make_room());
  return database_->transaction(work);
}

Result<> SeriesFile::keep_within(Bytes size) {
  size_ = size;
  TRY(make_room());
  TRY(shrink());
  const std::int64_t most = std::min<std::int64_t>(sixteenths_of(size_, 14), INT32_MAX);
  return database_->run_script(formatted("PRAGMA max_page_count = {}", most).c_str());
}

/// Gives free pages back to the disk, unless they are few and will soon be used again.
Result<> SeriesFile::shrink() {
  while (true) {
    const std::int64_t pages = TRY(pragma("page_count"));
    const std::int64_t spare = TRY(pragma("freelist_count"));
    if (pages <= sixteenths_of(size_, 14) && spare <= std::max<std::int64_t>(pages / 4, 256)) break;
    const std::int64_t step = std::max<std::int64_t>(batch_bytes() / page_size, 1);
    TRY(database_->run_script(formatted("PRAGMA incremental_vacuum({})", step).c_str()));
    if (TRY(pragma("page_count")) >= pages) break;
  }
  return {};
}

Result<> SeriesFile::make_room() {
  constexpr TimePoint any_time = TimePoint::max();
  if (!most_notes_held_ || *most_notes_held_ > most_notes_in(size_)) {
    do {
      most_notes_held_ = TRY(database_->integer("SELECT count(*) FROM notes"));
    } while (most_notes_held_ > most_notes_in(size_) * 7 / 8 && TRY(drop_notes(any_time)));
  }

  // What a coarser tier has too goes first, and then what is oldest.
  std::vector<Shelf> order;
  order.reserve(shelves);
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) order.push_back(sealed_shelf(tier));
  for (std::size_t tier = tiers.size(); tier > 0; --tier) order.push_back(open_shelf(tier - 1));
  for (auto shelf = order.begin(); shelf != order.end();) {
    const std::int64_t pages = TRY(pragma("page_count"));
    if (pages - TRY(pragma("freelist_count")) <= sixteenths_of(size_, 12)) break;
    if (!TRY(drop(*shelf, any_time, true))) ++shelf;
  }
  return {};
}

/// One batch of the oldest on a shelf. False if it has none from before that time.
Result<bool> SeriesFile::drop(Shelf shelf, TimePoint before, bool moves_horizon) {
  std::vector<std::int64_t> ids;
  std::int64_t room = batch_bytes();
  std::int64_t latest = 0;
  TRY(
      database_->run("SELECT id, latest, length(data) FROM chunks INDEXED BY by_age "
                     "WHERE shelf = ? AND latest <= ? ORDER BY latest LIMIT ?",
                     {shelf, before.time_since_epoch().count(), room / page_size + 1},
                     [&](const Row& row) -> Result<> {
                       if (room < 0) return {};
                       ids.push_back(row.integer(0));
                       latest = row.integer(1);
                       room -= row.integer(2) + page_size;
                       return {};
                     }));
  if (ids.empty()) return false;

  const auto tier = static_cast<std::size_t>(shelf / 2);
  TimePoint horizon = horizons_.at(tier);
  if (moves_horizon && shelf == sealed_shelf(tier)) {
    horizon = std::max(horizon, TimePoint(Duration(latest)));
  }
  TRY(database_->transaction([&]() -> Result<> {
    for (const std::int64_t id : ids) TRY(database_->run("DELETE FROM chunks WHERE id = ?", {id}));
    return database_->run("INSERT OR REPLACE INTO horizons VALUES (?, ?)",
                          {shelf / 2, horizon.time_since_epoch().count()});
  }));
  horizons_.at(tier) = horizon;
  return true;
}

Result<bool> SeriesFile::drop_notes(TimePoint before) {
  TRY(database_->run(
      "DELETE FROM notes WHERE (workload, position, attempt, rank, topic) IN (SELECT workload, "
      "position, attempt, rank, topic FROM notes WHERE at <= ? ORDER BY at LIMIT ?)",
      {before.time_since_epoch().count(), batch_bytes() / page_size + 1}));
  return TRY(database_->integer("SELECT changes()")) > 0;
}

Result<> SeriesFile::forget(const std::vector<Workloads>& workloads) {
  auto next = workloads.begin();
  const auto forget_batch = [&]() -> Result<> {
    std::int64_t left = batch_bytes() / page_size / 2 + 1;
    for (; next != workloads.end(); ++next) {
      for (Shelf shelf = 0; shelf < shelves; ++shelf) {
        TRY(database_->run(
            "DELETE FROM chunks WHERE id IN (SELECT id FROM chunks INDEXED BY by_source "
            "WHERE shelf = ? AND workload BETWEEN ? AND ? LIMIT ?)",
            {shelf, next->first, next->last, left}));
        left -= TRY(database_->integer("SELECT changes()")).value_or(0);
      }
      TRY(database_->run(
          "DELETE FROM notes WHERE (workload, position, attempt, rank, topic) IN (SELECT workload, "
          "position, attempt, rank, topic FROM notes WHERE workload BETWEEN ? AND ? LIMIT ?)",
          {next->first, next->last, left}));
      left -= TRY(database_->integer("SELECT changes()")).value_or(0);
      if (left == 0) break;
    }
    return {};
  };
  while (next != workloads.end()) TRY(database_->transaction(forget_batch));
  return {};
}

/// Seals the oldest of a source's open chunks, and gives about how much of the file that changed.
Result<std::int64_t> SeriesFile::seal(std::size_t tier, const Source& source) {
  std::vector<std::int64_t> ids;
  std::vector<Line> lines;
  std::int64_t size = 0;
  Cells cells = cells_of(source);
  cells.emplace_back(open_shelf(tier));
  TRY(database_->run(
      "SELECT id, data FROM chunks INDEXED BY by_source WHERE workload = ? AND position = ? AND "
      "attempt = ? AND rank = ? AND shelf = ? ORDER BY latest LIMIT 64",
      cells, [&](const Row& row) -> Result<> {
        if (size >= chunk_size) return {};
        ids.push_back(row.integer(0));
        size += std::ssize(row.text(1));
        std::ranges::move(unpack(row.text(1)), std::back_inserter(lines));
        return {};
      }));
  if (ids.empty()) return fail(ErrorCode::Internal, "the indexes of their file disagree");
  for (const std::int64_t id : ids) TRY(database_->run("DELETE FROM chunks WHERE id = ?", {id}));
  lines = merged(std::move(lines));
  size += std::ssize(ids) * page_size + TRY(insert(sealed_shelf(tier), source, lines));
  if (tier + 1 == tiers.size()) return size;
  lines = rolled_up(std::move(lines), tiers.at(tier + 1).width);
  return size + TRY(insert(open_shelf(tier + 1), source, lines));
}

Result<bool> SeriesFile::tidy(TimePoint now, Duration retention) {
  for (Shelf shelf = 0; shelf < shelves; ++shelf) {
    if (TRY(drop(shelf, now - retention, false))) return true;
  }
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    if (TRY(drop(sealed_shelf(tier), now - tiers.at(tier).kept_for, true))) return true;
    std::vector<Source> due;
    TRY(database_->run(
        "SELECT DISTINCT workload, position, attempt, rank FROM chunks INDEXED BY by_age "
        "WHERE shelf = ? AND latest <= ? LIMIT 256",
        {open_shelf(tier), (now - tiers.at(tier).open_for).time_since_epoch().count()},
        [&](const Row& row) -> Result<> {
          due.push_back(source_in(row));
          return {};
        }));
    if (due.empty()) continue;
    TRY(write([&]() -> Result<> {
      std::int64_t room = batch_bytes();
      for (auto source = due.begin(); source != due.end() && room > 0; ++source) {
        room -= TRY(seal(tier, *source));
      }
      return {};
    }));
    return true;
  }
  return drop_notes(now - retention);
}

}  // namespace drover::telemetry
