// The constants were fitted to the KTH SP2 trace and variations of its load, size and arrivals.

#include "scheduler/order.h"

#include <span>

namespace drover::scheduler {
namespace {

constexpr double hour = 3600;

constexpr std::size_t run_times_used = 3;

/// Work that is predicted to be shorter has no patience, so it starts in order of arrival.
constexpr double brief = 60;
constexpr double patience_of_cluster_hour = 20 * hour;
constexpr double longest_patience = 24 * hour;

constexpr double delay_per_use = 16;
constexpr double delay_for_holding_all = 60;

/// The delay levels off at a ceiling that rises with the user's backlog, so that a flood of one
/// user's work does not come to be first by age alone.
constexpr double lowest_ceiling = 12 * hour;
constexpr double ceiling_per_run = hour / 2;
constexpr double highest_ceiling = 60 * hour;

Duration from_seconds(double seconds) {
  return Duration(std::llround(seconds * 1000));
}

}  // namespace

Duration patience_of(const User& user, double size, std::optional<Duration> limit) {
  const auto latest =
      std::span(user.run_times).last(std::min(user.run_times.size(), run_times_used));
  double predicted = 0;
  for (const RunTime& run : latest) {
    predicted += seconds_of(run.length) / static_cast<double>(latest.size());
  }
  if (limit) predicted = std::min(predicted, seconds_of(*limit));
  if (predicted <= brief) return {};
  const double at_most = limit ? seconds_of(*limit) : predicted;
  return from_seconds(
      std::min(patience_of_cluster_hour * std::sqrt(size * (predicted - brief) / hour) *
                   std::pow(at_most / hour, 0.25),
               longest_patience));
}

Duration delay_of(const User& user, std::int64_t runs_waiting, const Fading& fading) {
  const double unbounded = delay_per_use * user.recent.read(fading);
  const double ceiling = std::min(
      lowest_ceiling + ceiling_per_run * static_cast<double>(runs_waiting), highest_ceiling);
  return from_seconds(ceiling * unbounded / (ceiling + unbounded) +
                      delay_for_holding_all * user.recent.held);
}

}  // namespace drover::scheduler
