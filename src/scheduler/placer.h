#pragma once

#include <memory_resource>

#include "scheduler/reservations.h"

namespace drover::scheduler {

/// Finds room that is free now. It lasts for one pass, in which room only shrinks.
class Placer {
 public:
  Placer(const World& world, const Reservations& reservations)
      : world_(world), reservations_(reservations), open_(world.cluster().pools().size()) {}

  /// A slot for every pod, by rank, packed or spread as the pool says; or none.
  std::vector<Slot> place(const Line& line, std::size_t pool, const Asker& asker);

  /// Whether an earlier call has shown that such a request finds no room there, if it is to end
  /// then or later.
  [[nodiscard]] bool is_known_to_fail(std::size_t shape, std::size_t pool,
                                      const Asker& asker) const;

  /// The hosts that had some room of the kind that the request needs, when the pass first asked.
  const std::vector<std::size_t>& open_hosts(const Request& request, std::size_t pool);

 private:
  struct OpenHosts {
    std::vector<std::size_t> all;
    std::vector<std::size_t> with_gpus;
    std::vector<std::size_t> with_whole_gpus;
  };

  std::vector<Slot> search(const Request& request, std::size_t pool, const Asker& asker,
                           bool& has_met_reservation);
  std::vector<Slot> search_for_roles(const Request& request, std::size_t pool, const Asker& asker,
                                     bool& has_met_reservation);
  [[nodiscard]] std::size_t memo_of(std::size_t shape, std::size_t pool, bool is_deserved) const;

  const World& world_;
  const Reservations& reservations_;
  std::vector<std::optional<OpenHosts>> open_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::size_t, TimePoint> fails_from_{&memory_};
};

}  // namespace drover::scheduler
