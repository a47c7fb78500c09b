#pragma once

#include <map>
#include <unordered_map>

#include "scheduler/job.h"

namespace drover::control {

/// The scheduler's ticket of each run that has a pod, by workload and position.
class Allocations {
 public:
  void add(std::int64_t workload, std::int64_t position, scheduler::Ticket ticket) {
    tickets_[{workload, position}] = ticket;
    positions_[ticket] = position;
  }

  scheduler::Ticket remove(std::int64_t workload, std::int64_t position) {
    const scheduler::Ticket ticket = ticket_of(workload, position);
    tickets_.erase({workload, position});
    positions_.erase(ticket);
    return ticket;
  }

  [[nodiscard]] scheduler::Ticket ticket_of(std::int64_t workload, std::int64_t position) const {
    return tickets_.at({workload, position});
  }
  [[nodiscard]] std::int64_t position_of(scheduler::Ticket ticket) const {
    return positions_.at(ticket);
  }

  /// Each run's workload and position, with its ticket.
  [[nodiscard]] const auto& tickets() const { return tickets_; }

 private:
  std::map<std::pair<std::int64_t, std::int64_t>, scheduler::Ticket> tickets_;
  std::unordered_map<scheduler::Ticket, std::int64_t> positions_;
};

}  // namespace drover::control
