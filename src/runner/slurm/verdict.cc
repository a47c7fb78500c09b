#include "runner/slurm/verdict.h"

#include <algorithm>

namespace drover::runner::slurm {
namespace {

using protocol::Cause;
using protocol::Exit;

TimePoint moment_of(const Exit& exit) {
  return exit.command_ended_at.value_or(exit.finished_at);
}

bool is_failure(const Exit& exit) {
  return exit.cause == Cause::Exited ? exit.exit_code != 0 : exit.cause != Cause::Stopped;
}

}  // namespace

Verdict::Verdict(const protocol::JobPlan& plan) : seats_(static_cast<std::size_t>(plan.runners)) {
  for (std::size_t rank = 0; rank < seats_.size(); ++rank) {
    seats_[rank].works = std::ranges::count(plan.servers, static_cast<int>(rank)) == 0;
  }
}

void Verdict::hear(std::size_t rank, Exit exit) {
  if (rank < seats_.size()) seats_[rank].exit = std::move(exit);
}

bool Verdict::is_over() const {
  const auto was_stopped = [](const Seat& seat) { return seat.exit && seat.exit->by_slurm; };
  return end_of_work() != TimePoint::max() || first_failure() != nullptr ||
         std::ranges::any_of(seats_, was_stopped);
}

std::optional<Exit> Verdict::ending() const {
  for (const Seat& seat : seats_) {
    if (seat.works && seat.exit && seat.exit->by_slurm) return seat.exit;
  }
  if (const Exit* failure = first_failure()) {
    Exit exit = *failure;
    // A command may answer the TERM at its time limit with a success.
    if (exit.exit_code == 0) exit.exit_code = 1;
    return exit;
  }
  if (end_of_work() == TimePoint::max()) return std::nullopt;
  for (const Seat& seat : seats_) {
    if (seat.works && seat.exit->cause == Cause::Stopped) return seat.exit;
  }
  return Exit{};
}

TimePoint Verdict::end_of_work() const {
  TimePoint latest = TimePoint::min();
  for (const Seat& seat : seats_) {
    if (seat.works) latest = std::max(latest, seat.exit ? moment_of(*seat.exit) : TimePoint::max());
  }
  return latest;
}

const Exit* Verdict::first_failure() const {
  const TimePoint work_ended = end_of_work();
  const Exit* first = nullptr;
  for (const auto& [works, exit] : seats_) {
    if (!exit || !is_failure(*exit)) continue;
    if (!works && (exit->cause == Cause::TimeLimit || moment_of(*exit) > work_ended)) continue;
    if (first == nullptr || moment_of(*exit) < moment_of(*first)) first = &*exit;
  }
  return first;
}

}  // namespace drover::runner::slurm
