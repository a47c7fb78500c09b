#pragma once

#include <algorithm>
#include <tuple>

#include "scheduler/room.h"

namespace drover::scheduler {

/// How well a host suits a pod. The lowest is chosen. The last is the caller's number for the host.
using Preference = std::tuple<bool, std::int64_t, std::int64_t, std::size_t>;

inline Preference preference_for(const Room& room, const Need& need, bool packs, std::size_t host) {
  const bool needs_gpus = need.gpus.cards > 0 || need.unnumbered_gpus > 0;
  if (!packs) return {false, needs_gpus ? -room.free_gpus().count : 0, -room.cpus, host};
  const bool breaks_a_card =
      !need.gpus.is_whole() && std::ranges::none_of(room.cards, [&](const Card& card) {
        return card.free < card.size && card.free >= card.part_for(need.gpus);
      });
  return {breaks_a_card, room.free_gpus().count, room.cpus, host};
}

}  // namespace drover::scheduler
