#include "notices/notice.h"

#include <algorithm>

namespace drover::notices {
namespace {

using store::EventRow;

std::optional<NoticeKind> kind_of(const EventRow& event) {
  if (!event.phase) {
    if (event.reason == name_of(Reason::Idle) || event.reason == name_of(Reason::IdleGpus)) {
      return NoticeKind::idle;
    }
    return event.reason == "CreditLow" ? std::optional(NoticeKind::credit_low) : std::nullopt;
  }
  if (event.phase == Phase::Debugging) return NoticeKind::debugging;
  const auto is_for = [&](Reason reason) { return event.reason == name_of(reason); };
  if (event.phase == Phase::Pending &&
      (is_for(Reason::Preempted) || is_for(Reason::WindowEnded) || is_for(Reason::Requeued))) {
    return NoticeKind::preempted;
  }
  if (event.position != EventRow::whole_workload || is_for(Reason::Held)) return std::nullopt;
  if (is_for(Reason::ScaledToZero) || is_for(Reason::Draining)) return std::nullopt;
  if (event.phase == Phase::Running) return NoticeKind::began;
  if (event.phase == Phase::Failed || is_for(Reason::TooManyFailures)) return NoticeKind::failed;
  return has_ended(*event.phase) ? std::optional(NoticeKind::ended) : std::nullopt;
}

}  // namespace

std::vector<Occasion> occasions_in(const std::vector<EventRow>& events) {
  std::vector<Occasion> occasions;
  std::map<std::int64_t, std::int64_t> last_queued;
  for (const EventRow& event : events) {
    if (const auto kind = kind_of(event)) occasions.push_back({*kind, event});
    if (event.phase == Phase::Pending) last_queued[event.workload] = event.id;
  }
  std::erase_if(occasions, [&](const Occasion& occasion) {
    const EventRow& event = occasion.event;
    return event.phase && has_ended(*event.phase) && last_queued[event.workload] > event.id;
  });
  return occasions;
}

Notice notice_of(const Occasion& occasion, const WorkloadHeader& workload) {
  const EventRow& event = occasion.event;
  Notice notice{.id = formatted("{}.{}", workload.uuid, event.id),
                .kind = occasion.kind,
                .created_at = event.created_at,
                .workload = workload.id,
                .name = workload.name,
                .project = workload.project,
                .user = workload.user,
                .attempt = event.attempt,
                .phase = event.phase,
                .reason = event.reason,
                .message = event.message};
  // Chat services read markup in this, so it has none of a user's own text.
  notice.text = formatted("Workload {} in project {} {}", workload.id, workload.project,
                          predicate_of(notice));
  return notice;
}

std::string_view predicate_of(const Notice& notice) {
  switch (notice.kind) {
    case NoticeKind::began: return "has begun";
    case NoticeKind::failed: return "has failed";
    case NoticeKind::preempted: return "was preempted";
    case NoticeKind::credit_low: return "is running out of credit";
    case NoticeKind::debugging: return "has failed, and is kept for debugging";
    case NoticeKind::idle:
      return notice.reason == name_of(Reason::IdleGpus) ? "holds idle GPUs, and may lose them"
                                                        : "is idle, and will be stopped";
    case NoticeKind::ended: break;
  }
  return notice.phase == Phase::Completed ? "has completed" : "was stopped";
}

}  // namespace drover::notices
