#include "api/logs.h"

#include <fcntl.h>

#include <algorithm>

#include "api/reports.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::api {
namespace {

// Polled, since inotify sees nothing across a network file system and its instances are few.
constexpr Duration shortest_poll = 10ms;
constexpr Duration longest_poll = 200ms;

Result<Run> read_run(const Call& call, std::int64_t position) {
  return call.services.store.read([&](store::Database& database) {
    return load_subject(database, call.subject.target()).and_then([&](const Subject& fresh) {
      return store::current_run(database, fresh.workload, position);
    });
  });
}

/// 0 if none has begun.
int latest_attempt(const Run& run) {
  return run.placement ? run.attempt : run.attempt - 1;
}

struct LogChoice {
  std::int64_t position = 0;
  std::optional<std::int64_t> attempt;
};

/// Reads a name from pod_name, or a rank alone.
Result<LogChoice> choose_pod(const Subject& subject, const std::string& pod) {
  if (pod.empty() || pod == "0") return LogChoice{TRY(subject.single_position("a log"))};
  const auto parts = split(pod, '-');
  const Workload& workload = subject.workload;
  const auto index = parse_integer(split(parts[0], '_').back());
  const auto attempt = parse_integer(parts[parts.size() / 2]);
  const auto position = workload.array && index ? workload.array->position_of(*index) : 0;
  if (position && attempt > 0 && attempt < INT32_MAX &&
      subject.position.value_or(*position) == position) {
    Run run{.position = *position};
    run.attempt = static_cast<int>(*attempt);
    if (pod_name(workload, run) == pod) return LogChoice{*position, attempt};
  }
  return fail(ErrorCode::NotFound,
              formatted("workload {} has no pod {}", subject.reference(), quote(pod)),
              "`drover pods` shows their names");
}

Result<int> choose_attempt(const Call& call, const Run& run, std::optional<std::int64_t> of_pod) {
  std::optional<std::int64_t> attempt = TRY(call.count("attempt"));
  if (!attempt) attempt = of_pod;
  if (TRY(call.flag("previous"))) {
    attempt = attempt.value_or(latest_attempt(run)) - 1;
    if (attempt < 1) {
      return fail(ErrorCode::NotFound,
                  formatted("workload {} has no previous attempt", call.subject.reference()),
                  "leave out --previous");
    }
  }
  if (attempt && (attempt < 1 || attempt > run.attempt)) {
    return fail(ErrorCode::NotFound,
                formatted("workload {} has no attempt {}", call.subject.reference(), *attempt),
                formatted("its latest is {}", run.attempt));
  }
  const bool is_due = TRY(call.flag("follow")) && !has_ended(run.phase);
  return static_cast<int>(
      attempt.value_or(is_due ? run.attempt : std::max(1, latest_attempt(run))));
}

Result<> refuse_if_removed(const Call& call, const std::string& path) {
  const Workload& workload = call.subject.workload;
  if (workload.deleted_at) {
    return fail(ErrorCode::NotFound,
                formatted("workload {} was deleted, and its logs with it", workload.id),
                "`drover events` still shows its history");
  }
  const auto kept = call.services.control.config()->retention.logs;
  if (kept && workload.finished_at && *workload.finished_at + *kept < now() && !os::exists(path)) {
    return fail(ErrorCode::NotFound,
                formatted("the logs of workload {} have expired: retention.logs keeps them for {}",
                          workload.id, format_duration(*kept)),
                "`drover events` still shows its history");
  }
  return {};
}

Result<> send_until(Call& call, files::GrowingFile& file, std::int64_t end) {
  while (file.offset() < end) {
    const std::string bytes = TRY(file.read(end - file.offset()));
    if (bytes.empty()) break;
    TRY(call.exchange.write(bytes));
  }
  return {};
}

Result<> follow(Call& call, files::GrowingFile& file, control::Watchers::Watch& watch,
                const std::function<Result<bool>()>& is_finished) {
  Duration pause = shortest_poll;
  for (bool has_news = true; !has_news || !TRY(is_finished());) {
    const std::string bytes = TRY(file.read(INT64_MAX));
    if (!bytes.empty()) TRY(call.exchange.write(bytes));
    if (call.exchange.abandoned()) return fail(ErrorCode::Unavailable, "the server is stopping");
    pause = bytes.empty() ? std::clamp(pause * 2, shortest_poll, longest_poll) : 0ms;
    has_news = watch.wait(pause);
  }
  return {};
}

}  // namespace

Result<> send_file(Call& call, files::GrowingFile file, std::string_view content_type,
                   net::Fields headers, const std::function<Result<bool>()>& is_finished) {
  const bool follows = TRY(call.flag("follow"));
  if (const auto offset = TRY(call.count("offset"))) {
    file.seek(*offset);
  } else if (const auto lines = TRY(call.count("tail"))) {
    TRY(file.seek_last_lines(*lines));
  }
  TRY(file.size());  // Any refusal comes before the reply begins.
  headers.emplace_back("Drover-Offset", std::to_string(file.offset()));
  TRY(call.begin(content_type, std::move(headers)));
  if (follows) {
    control::Watchers::Watch watch(call.services.control.watchers(), call.subject.target());
    TRY(follow(call, file, watch, is_finished));
  }
  TRY(send_until(call, file, TRY(file.size())));
  return call.exchange.finish();
}

Result<> send_log(Call& call) {
  const LogChoice choice = TRY(choose_pod(call.subject, call.text("pod")));
  if (call.subject.workload.array) call.subject.position = choice.position;
  const int attempt =
      TRY(choose_attempt(call, TRY(read_run(call, choice.position)), choice.attempt));
  const std::string path =
      call.services.home.log_of(call.subject.workload.uuid, choice.position, attempt);
  TRY(refuse_if_removed(call, path));
  return send_file(call, files::GrowingFile([&] { return os::open_file(path, O_RDONLY); }),
                   "text/plain; charset=utf-8", {{"Drover-Attempt", std::to_string(attempt)}},
                   [&]() -> Result<bool> {
                     const Run run = TRY(read_run(call, choice.position));
                     return run.attempt > attempt || has_ended(run.phase);
                   });
}

Result<std::optional<FileEntry>> log_as_entry(Call& call) {
  const Result<std::int64_t> position = call.subject.single_position("a log");
  if (!position) return std::nullopt;
  const Run run = TRY(read_run(call, *position));
  const std::string path =
      call.services.home.log_of(call.subject.workload.uuid, *position, latest_attempt(run));
  if (latest_attempt(run) == 0 || !refuse_if_removed(call, path)) return std::nullopt;
  return FileEntry{
      .name = std::string(combined_output_name),
      .size = TRY(files::GrowingFile([&] { return os::open_file(path, O_RDONLY); }).size()),
      .modified_at = os::modified_at(path).value_or(run.since)};
}

}  // namespace drover::api
