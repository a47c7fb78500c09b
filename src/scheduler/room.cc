#include "scheduler/room.h"

#include <algorithm>
#include <numeric>

namespace drover::scheduler {
namespace {

double ratio(std::int64_t a, std::int64_t b) {
  return static_cast<double>(std::max<std::int64_t>(a, 0)) / static_cast<double>(b);
}

}  // namespace

void Room::add(const Slot& slot, std::int64_t sign) {
  cpus += sign * slot.cpus;
  memory += sign * slot.memory;
  pods += sign * slot.pods;
  unnumbered_gpus += sign * slot.unnumbered_gpus;
  for (const Slot::Part& part : slot.parts) cards[part.card].free += sign * part.amount;
}

void Room::narrow_to(const Room& other) {
  const auto narrow = [](std::int64_t& own, std::int64_t theirs) {
    own = std::min(own, std::max<std::int64_t>(theirs, 0));
  };
  narrow(cpus, other.cpus);
  narrow(memory, other.memory);
  narrow(pods, other.pods);
  narrow(unnumbered_gpus, other.unnumbered_gpus);
  for (std::size_t i = 0; i < cards.size(); ++i) narrow(cards[i].free, other.cards[i].free);
}

bool Room::fits(const Need& need) const {
  if (need.cpus > cpus || pods < 1 || (need.memory > 0 && need.memory > memory)) return false;
  if (need.unnumbered_gpus > 0) return need.unnumbered_gpus <= unnumbered_gpus;
  std::int64_t missing = need.gpus.cards;
  for (const Card& card : cards) {
    if (missing == 0) break;
    if (card.free > 0 && card.free >= card.part_for(need.gpus)) --missing;
  }
  return missing == 0;
}

bool Room::holds(const Slot& slot) const {
  return slot.cpus <= cpus && slot.pods <= pods && (slot.memory == 0 || slot.memory <= memory) &&
         (slot.unnumbered_gpus == 0 || slot.unnumbered_gpus <= unnumbered_gpus) &&
         std::ranges::all_of(slot.parts, [&](const Slot::Part& part) {
           return part.amount <= cards[part.card].free;
         });
}

double Room::pods_fitting(const Need& need) const {
  double count = ratio(pods, 1);
  if (need.cpus > 0) count = std::min(count, ratio(cpus, need.cpus));
  if (need.memory > 0) count = std::min(count, ratio(memory, need.memory));
  if (need.unnumbered_gpus > 0)
    return std::min(count, ratio(unnumbered_gpus, need.unnumbered_gpus));
  if (need.gpus.cards == 0) return count;
  if (need.gpus.is_whole()) {
    std::int64_t whole_cards = 0;
    double nearest = 0;
    for (const Card& card : cards) {
      if (card.free >= card.size) {
        ++whole_cards;
      } else if (card.free > 0) {
        nearest = std::max(nearest, ratio(card.free, card.size));
      }
    }
    return std::min(count, (ratio(whole_cards, 1) + nearest) / ratio(need.gpus.cards, 1));
  }
  Few<std::int64_t, 8> parts_on;
  std::int64_t parts = 0;
  double nearest = 0;
  for (const Card& card : cards) {
    if (card.free <= 0) continue;
    const std::int64_t part = card.part_for(need.gpus);
    parts += parts_on.emplace_back(card.free / part);
    nearest = std::max(nearest, ratio(card.free % part, part));
  }
  double by_cards = (ratio(parts, 1) + nearest) / ratio(need.gpus.cards, 1);
  // A pod has one part of a card, so the roomiest cards leave the rest of its parts to the others.
  std::ranges::sort(parts_on, std::greater());
  for (std::int64_t i = 0; i + 1 < need.gpus.cards && i < std::ssize(parts_on); ++i) {
    parts -= parts_on[static_cast<std::size_t>(i)];
    by_cards = std::min(by_cards, (ratio(parts, 1) + nearest) / ratio(need.gpus.cards - i - 1, 1));
  }
  return std::min(count, by_cards);
}

Milli Room::free_gpus() const {
  Milli sum = whole(std::max<std::int64_t>(unnumbered_gpus, 0));
  for (const Card& card : cards) {
    if (card.free == card.size) {
      sum += whole(1);
    } else if (card.free > 0) {
      sum.count += static_cast<std::int64_t>(1000 * ratio(card.free, card.size));
    }
  }
  return sum;
}

Slot Room::slot_for(std::size_t host, const Need& need, const Room& guide,
                    bool prefers_full) const {
  Slot slot{.host = host,
            .cpus = need.cpus,
            .memory = need.memory,
            .unnumbered_gpus = need.unnumbered_gpus};
  if (need.gpus.cards == 0) return slot;
  Few<std::size_t, 8> order(cards.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) {
    const std::int64_t parts = cards[i].free / cards[i].part_for(need.gpus);
    const bool has_room = parts > 0;
    // Otherwise the first pods of a gang could leave too few cards for the last.
    if (has_room && need.gpus.cards > 1 && !need.gpus.is_whole()) {
      return std::tuple(false, -ratio(parts, 1), i);
    }
    const double emptiness = ratio(guide.cards[i].free, cards[i].size);
    return std::tuple(!has_room, has_room && prefers_full ? emptiness : -emptiness, i);
  });
  order.resize(std::min(order.size(), static_cast<std::size_t>(need.gpus.cards)));
  std::ranges::sort(order);
  for (const std::size_t i : order) {
    slot.parts.push_back({i, std::min(cards[i].part_for(need.gpus), cards[i].size)});
  }
  return slot;
}

}  // namespace drover::scheduler
