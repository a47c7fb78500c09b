#include "telemetry/series_buffer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace drover::telemetry {
namespace {

// A series takes about 130 bytes, and a point 32.
constexpr std::size_t most_series = 4 * SeriesBuffer::most_series_of_workload;
constexpr std::size_t most_points_of_workload = 500'000;
constexpr std::size_t most_points = 4 * most_points_of_workload;
constexpr std::size_t points_worth_writing = 100'000;
constexpr std::size_t most_notes_of_workload = 16'384;
constexpr std::size_t most_notes = 4 * most_notes_of_workload;
constexpr std::size_t most_floors = 100'000;

constexpr std::size_t longest_name = 64;
constexpr std::size_t longest_note = 500;

/// Sums of many of these are still finite.
constexpr double largest_value = 1e100;

/// After this long, nothing sends a reading a second time.
constexpr Duration floor_time = 1h;

bool is_fit(const Reading& reading) {
  return std::abs(reading.value) <= largest_value && !reading.name.empty() &&
         reading.name.size() <= longest_name && reading.label.size() <= longest_name;
}

/// Printable, and cut between characters.
std::string shortened(std::string_view text) {
  std::string shown = printable(text.substr(0, 2 * longest_note));
  if (shown.size() <= longest_note) return shown;
  std::size_t length = longest_note;
  while (utf8_length(std::string_view(shown).substr(length)) == 0 && length > 0) --length;
  return shown.substr(0, length) + "...";
}

}  // namespace

SeriesBuffer::Series* SeriesBuffer::series_for(const Source& source, const Reading& reading,
                                               Feed& feed, Load& load) {
  for (std::size_t left = feed.series.size(); left > 0; --left) {
    if (feed.next >= feed.series.size()) feed.next = 0;
    Series& series = feed.series[feed.next++];
    if (series.label == reading.label && series.name == reading.name) return &series;
  }
  if (feed.series.size() >= most_series_of_source || load.series >= most_series_of_workload ||
      load_.series >= most_series) {
    return nullptr;
  }
  ++load.series;
  ++load_.series;
  const auto floor = floors_.find(source);
  feed.series.push_back({{std::string(reading.name), reading.label},
                         floor == floors_.end() ? TimePoint() : floor->second});
  return &feed.series.back();
}

void SeriesBuffer::add(const Source& source, TimePoint at, Duration span,
                       std::span<const Reading> readings, TimePoint now) {
  if (readings.empty() || at > now + std::chrono::days(1)) return;
  span = std::clamp(span, 1ms, longest_duration);
  Group& group = groups_[source.workload];
  Feed& feed = group.feeds[source];
  feed.heard_at = now;
  for (const Reading& reading : readings) {
    if (!is_fit(reading)) continue;
    Series* series = series_for(source, reading, feed, group.load);
    if (series == nullptr || group.load.points >= most_points_of_workload ||
        load_.points >= most_points) {
      dropped_at_ = now;
      continue;
    }
    if (at <= series->latest) continue;
    series->latest = at;
    series->points.push_back(reading.kind == Reading::Kind::level
                                 ? Point{at, span, integral_of(reading.value, span), reading.value}
                                 : Point{at, span, reading.value});
    ++group.load.points;
    ++load_.points;
  }
  if (feed.series.empty()) group.feeds.erase(source);
}

void SeriesBuffer::note(const Source& source, std::string_view topic, std::string_view text) {
  NoteChanges& notes = groups_[source.workload].notes;
  if (topic.size() > longest_name || notes.size() >= most_notes_of_workload ||
      note_count_ >= most_notes) {
    return;
  }
  if (notes.insert_or_assign({source, std::string(topic)}, shortened(text)).second) ++note_count_;
}

void SeriesBuffer::forget(Workloads workloads) {
  auto group = groups_.lower_bound(workloads.first);
  for (; group != groups_.end() && workloads.has(group->first); group = groups_.erase(group)) {
    load_.series -= group->second.load.series;
    load_.points -= group->second.load.points;
    note_count_ -= group->second.notes.size();
  }
  auto floor = floors_.lower_bound({workloads.first});
  while (floor != floors_.end() && workloads.has(floor->first.workload)) {
    floor = floors_.erase(floor);
  }
  forgotten_.push_back(workloads);
}

void SeriesBuffer::let_go(const Source& source, const Feed& feed, Load& load) {
  load.series -= feed.series.size();
  load_.series -= feed.series.size();
  if (floors_.size() >= most_floors) floors_.erase(floors_.begin());
  TimePoint& floor = floors_[source];
  for (const Series& series : feed.series) floor = std::max(floor, series.latest);
}

SeriesChanges SeriesBuffer::take(TimePoint quiet_since) {
  SeriesChanges changes{std::exchange(forgotten_, {})};
  std::erase_if(floors_,
                [&](const auto& floor) { return floor.second < quiet_since - floor_time; });
  for (auto& [workload, group] : groups_) {
    for (auto entry = group.feeds.begin(); entry != group.feeds.end();) {
      auto& [source, feed] = *entry;
      std::vector<Line> lines;
      for (Series& series : feed.series) {
        if (series.points.empty()) continue;
        lines.push_back({series.name, series.label, std::exchange(series.points, {})});
      }
      if (!lines.empty()) changes.readings.emplace_back(source, std::move(lines));
      const bool is_quiet = feed.heard_at < quiet_since;
      if (is_quiet) let_go(source, feed, group.load);
      entry = is_quiet ? group.feeds.erase(entry) : std::next(entry);
    }
    group.load.points = 0;
    changes.notes.merge(group.notes);
  }
  std::erase_if(groups_, [](const auto& group) { return group.second.feeds.empty(); });
  load_.points = note_count_ = 0;
  return changes;
}

bool SeriesBuffer::is_filling_up() const {
  return load_.points >= points_worth_writing || note_count_ >= most_notes_of_workload / 2;
}

bool SeriesBuffer::has_forgotten(std::int64_t workload) const {
  return std::ranges::any_of(forgotten_, [&](Workloads gone) { return gone.has(workload); });
}

std::vector<Source> SeriesBuffer::sources_of(std::int64_t workload) const {
  std::vector<Source> sources;
  const auto group = groups_.find(workload);
  if (group == groups_.end()) return sources;
  sources.reserve(group->second.feeds.size());
  for (const auto& [source, feed] : group->second.feeds) sources.push_back(source);
  return sources;
}

std::vector<Line> SeriesBuffer::lines_of(const Source& source,
                                         const std::vector<std::string_view>& names) const {
  std::vector<Line> lines;
  const auto group = groups_.find(source.workload);
  if (group == groups_.end() || !group->second.feeds.contains(source)) return lines;
  for (const Line& line : group->second.feeds.at(source).series) {
    if (std::ranges::find(names, line.name) != names.end()) lines.push_back(line);
  }
  return lines;
}

NoteChanges SeriesBuffer::notes_of(std::int64_t workload) const {
  const auto group = groups_.find(workload);
  return group == groups_.end() ? NoteChanges() : group->second.notes;
}

}  // namespace drover::telemetry
