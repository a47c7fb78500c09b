#pragma once

#include <boost/container/small_vector.hpp>

#include "scheduler/amount.h"
#include "scheduler/job.h"

namespace drover::scheduler {

template <class T, std::size_t Usual>
using Few = boost::container::small_vector<T, Usual>;

/// What one pod needs of a node.
struct Need {
  GpuSlice gpus;
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  std::int64_t unnumbered_gpus = 0;  ///< In place of `gpus`, on a node that picks the cards.
};

/// A GPU is counted in bytes, so that parts by share and by memory add up exactly. One whose memory
/// is unknown is counted in thousandths.
struct Card {
  static constexpr std::int64_t unknown_size = 1000;

  std::int64_t size = unknown_size;
  std::int64_t free = 0;

  [[nodiscard]] std::int64_t part_for(const GpuSlice& slice) const {
    if (slice.memory.count > 0) return size == unknown_size ? INT64_MAX : slice.memory.count;
    return slice.share == whole(1) ? size : size / 1000 * slice.share.count;
  }
};

/// What a pod holds on a node.
struct Slot {
  struct Part {
    std::size_t card = 0;
    std::int64_t amount = 0;
  };

  std::size_t host = 0;
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  std::int64_t pods = 1;
  Few<Part, 2> parts;
  std::int64_t unnumbered_gpus = 0;
};

/// What is free on a node, now or at some later time. It is negative where the node has shrunk, or
/// where room is promised that its holders have yet to leave.
struct Room {
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  std::int64_t pods = 0;
  Few<Card, 8> cards;
  std::int64_t unnumbered_gpus = 0;  ///< A node that picks the cards has these, and no `cards`.

  void take(const Slot& slot) { add(slot, -1); }
  void give_back(const Slot& slot) { add(slot, 1); }

  /// Keeps only what `other`, of the same node, has too. A lack there is no debt here.
  void narrow_to(const Room& other);

  [[nodiscard]] bool fits(const Need& need) const;
  [[nodiscard]] bool holds(const Slot& slot) const;

  /// How many such pods it has room for, with the fraction of one more.
  [[nodiscard]] double pods_fitting(const Need& need) const;

  /// Counts the free parts of cards too.
  [[nodiscard]] Milli free_gpus() const;

  /// Picks cards with room: those that are fullest in `guide`, or else those that are emptiest. If
  /// too few have room, the emptiest of the others make up the number.
  [[nodiscard]] Slot slot_for(std::size_t host, const Need& need, const Room& guide,
                              bool prefers_full) const;

 private:
  void add(const Slot& slot, std::int64_t sign);
};

}  // namespace drover::scheduler
