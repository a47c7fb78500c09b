#pragma once

// What Reservations goes by in choosing where to keep room.

#include "scheduler/reservations.h"

namespace drover::scheduler {

/// A host's room from now on, as time limits free it.
class Reservations::Outlook {
 public:
  Outlook(const Host& host, TimePoint now) : room(host.free), time(now) {
    for (const Stay& stay : host.stays) stays_.push_back(&stay);
  }

  void add(const Stay& stay) {
    room.take(stay.slot);
    stays_.insert(std::ranges::upper_bound(stays_, stay.end, {}, &Stay::end), &stay);
  }

  /// Goes on to the next end, unless that is after `latest`, or there is none.
  bool advance(TimePoint latest = never) {
    if (next_ == stays_.size() || stays_[next_]->end == never || stays_[next_]->end > latest) {
      return false;
    }
    time = std::max(time, stays_[next_]->end);
    room.give_back(stays_[next_++]->slot);
    return true;
  }

  Room room;
  TimePoint time;

 private:
  Few<const Stay*, 16> stays_;
  std::size_t next_ = 0;
};

/// A place for one pod. The lower, the better. A reservation that waits for runs without a limit
/// goes where least is missing and not by guesses, so that it stays where room has been gathered.
struct Reservations::Chance {
  double missing = 0;  ///< In pods, once all that has a limit has ended.
  TimePoint time;
  std::size_t host = 0;
  std::size_t role = 0;

  auto operator<=>(const Chance&) const = default;
};

}  // namespace drover::scheduler
