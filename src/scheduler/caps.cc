#include "scheduler/caps.h"

#include <algorithm>

namespace drover::scheduler {

std::size_t Caps::find(CapName name, std::int64_t capacity) {
  const auto [entry, is_new] = numbers_.try_emplace(std::move(name), caps_.size());
  if (is_new) caps_.push_back({.capacity = capacity, .name = entry->first});
  return entry->second;
}

const Charge* Caps::first_unmet(const Charges& charges) const {
  const Charge* unmet = nullptr;
  for (const Charge& charge : charges) {
    const Cap& cap = caps_[charge.cap];
    if (charge.amount > cap.capacity) return &charge;
    if (unmet == nullptr && charge.amount > cap.free()) unmet = &charge;
  }
  return unmet;
}

void Caps::take(const Charges& charges, Ticket ticket, TimePoint end) {
  for (const Charge& charge : charges) {
    Cap& cap = caps_[charge.cap];
    cap.used += charge.amount;
    cap.uses.insert(std::ranges::upper_bound(cap.uses, end, {}, &Cap::Use::end),
                    {end, ticket, charge.amount});
  }
}

void Caps::give_back(const Charges& charges, Ticket ticket) {
  for (const Charge& charge : charges) {
    Cap& cap = caps_[charge.cap];
    cap.used -= charge.amount;
    cap.uses.erase(std::ranges::find(cap.uses, ticket, &Cap::Use::ticket));
  }
}

}  // namespace drover::scheduler
