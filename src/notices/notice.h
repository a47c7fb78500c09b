#pragma once

#include "store/changes.h"

namespace drover::notices {

/// What a webhook is sent. docs/notices.md describes each field.
struct Notice {
  std::string id;
  NoticeKind kind = NoticeKind::began;
  TimePoint created_at;
  std::int64_t workload = 0;
  std::string name;
  std::string project;
  std::string user;
  int attempt = 1;
  std::optional<Phase> phase;
  std::string reason;
  std::string message;
  std::string text;
  std::string used;  ///< These two are of an end, and may be empty.
  std::string advice;
};
DROVER_RECORD(Notice, (), id, kind, created_at, workload, name, project, user, attempt, phase,
              reason, message, text, used, advice)

/// An event that may be worth a notice.
struct Occasion {
  NoticeKind kind = NoticeKind::began;
  store::EventRow event;
};

/// Those among one step's events. An end is none if the step queued the workload again.
std::vector<Occasion> occasions_in(const std::vector<store::EventRow>& events);

Notice notice_of(const Occasion& occasion, const WorkloadHeader& workload);

/// "has begun"
std::string_view predicate_of(const Notice& notice);

}  // namespace drover::notices
