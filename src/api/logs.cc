#include "api/logs.h"

#include <algorithm>

#include "api/external.h"
#include "api/file_search.h"
#include "api/pods.h"
#include "base/text.h"
#include "files/merged_log.h"

namespace drover::api {
namespace {

// Polled, since inotify sees nothing across a network file system and its instances are few.
constexpr Duration shortest_poll = 10ms;
constexpr Duration longest_poll = 200ms;

constexpr std::string_view log_type = "text/plain; charset=utf-8";
constexpr std::int64_t last_line_count = 10;
constexpr std::int64_t most_last_bytes = 8192;

Result<Run> read_run(const Call& call, std::int64_t position) {
  return call.services.store.read([&](store::Database& database) {
    return load_subject(database, call.subject.target()).and_then([&](const Subject& fresh) {
      return store::current_run(database, fresh.workload, position);
    });
  });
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

Result<> refuse_if_removed(const Call& call, files::GrowingFile& log) {
  const Workload& workload = call.subject.workload;
  if (workload.deleted_at) {
    return fail(ErrorCode::NotFound,
                formatted("workload {} was deleted, and its logs with it", workload.id),
                "`drover events` still shows its history");
  }
  const auto kept = call.services.control.config()->retention.logs;
  if (!kept || !workload.finished_at || *workload.finished_at + *kept >= now()) return {};
  if (const Result<> opened = log.open(); !opened && opened.error().code == ErrorCode::NotFound) {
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

Result<> follow(Call& call, const std::function<Result<std::string>()>& read,
                const std::function<void()>& catch_up,
                const std::function<Result<bool>()>& is_finished) {
  control::Watchers::Watch watch(call.services.control.watchers(), call.subject.target());
  // A whole array has news too often to open a file again for each.
  const bool is_of_one_run = call.subject.position || !call.subject.workload.array;
  Duration pause = shortest_poll;
  for (bool has_news = true; !has_news || !TRY(is_finished());) {
    const std::string bytes = TRY(read());
    if (!bytes.empty()) TRY(call.exchange.write(bytes));
    if (call.exchange.abandoned()) return fail(ErrorCode::Unavailable, "the server is stopping");
    pause = bytes.empty() ? std::clamp(pause * 2, shortest_poll, longest_poll) : 0ms;
    has_news = watch.wait(pause);
    if (has_news && is_of_one_run) catch_up();
  }
  catch_up();
  return {};
}

/// The pods that an attempt has, or will have.
struct Crew {
  std::vector<PodRecord> known;
  std::size_t count = 1;
  bool has_several_commands = false;
};

Result<Crew> crew_of(const Call& call, std::int64_t position, int attempt) {
  const Workload& workload = call.subject.workload;
  if (workload.groups.empty() && workload.revision == 1 && workload.handover.shared_dir.empty()) {
    // The usual case needs no spec.
    return Crew{TRY(read_run(call, position)).pods};
  }
  return call.services.store.read([&](store::Database& database) -> Result<Crew> {
    Run run = TRY(store::find_attempt(database, workload.id, position, attempt)).value_or(Run{});
    const int revision = run.pods.empty() ? workload.revision : run.revision;
    const auto members = members_of(TRY(store::load_spec(database, workload.id, revision)));
    // A cluster may give a job more or fewer nodes than its spec has.
    const std::size_t count = run.started_at ? run.pods.size() : members.size();
    return Crew{std::move(run.pods), std::max<std::size_t>(count, 1),
                members.size() > 1 && members[1].duty != Duty::idles};
  });
}

struct ContainerChoice {
  std::string name;      ///< As a LogName has it.
  std::size_t rank = 0;  ///< Of the pod that was chosen, or else of the first that has it.
};

/// By the query's `container`.
Result<ContainerChoice> choose_container(const Call& call, const PodChoice& choice, int attempt,
                                         const Crew& crew) {
  std::string name = call.text("container");
  const std::size_t rank = TRY(rank_of(call.subject, choice, crew.known, crew.count));
  if (name.empty()) return ContainerChoice{.rank = rank};
  const Workload& workload = call.subject.workload;
  const WorkloadSpec spec =
      TRY(call.services.store.read([&](store::Database& database) -> Result<WorkloadSpec> {
        const Run run = TRY(store::find_attempt(database, workload.id, choice.position, attempt))
                            .value_or(Run{});
        return store::load_spec(database, workload.id,
                                run.pods.empty() ? workload.revision : run.revision);
      }));
  const std::vector<std::size_t> ranks = TRY(ranks_with_container(call.subject, spec, name));
  if (!choice.pod.empty() && !std::ranges::binary_search(ranks, rank)) {
    return fail(ErrorCode::NotFound, formatted("pod {} has no container {}", rank, quote(name)),
                formatted("pod {} has; `drover pods` shows each one's", ranks[0]));
  }
  if (name == main_container) name.clear();
  return ContainerChoice{std::move(name), choice.pod.empty() ? ranks[0] : rank};
}

/// Moves each file to where the query asks, and gives the offsets as the `offsets` parameter would.
Result<std::string> seek_each(const Call& call, std::vector<files::GrowingFile>& logs) {
  const std::string given = call.text("offsets");
  const auto offsets = split(given, ',');
  const auto is_offset = [](std::string_view text) { return parse_integer(text) >= 0; };
  if (!call.text("offset").empty() ||
      (!given.empty() &&
       (offsets.size() != logs.size() || !std::ranges::all_of(offsets, is_offset)))) {
    return fail_field("offsets", formatted("a merged log takes {} offsets", logs.size()),
                      "give one for each pod, with commas between, or choose a pod");
  }
  const auto lines = TRY(call.count("tail"));
  std::vector<std::string> reached;
  for (files::GrowingFile& log : logs) {
    const std::int64_t size = TRY(log.size());
    if (!given.empty()) log.seek(std::min(*parse_integer(offsets[reached.size()]), size));
    if (given.empty() && lines) TRY(log.seek_last_lines(*lines));
    reached.push_back(std::to_string(log.offset()));
  }
  return join(reached, ",");
}

Result<> send_merged(Call& call, std::vector<files::GrowingFile> logs, net::Fields headers,
                     const std::function<Result<bool>()>& is_finished) {
  for (const char* const name : {"length", "tailBytes"}) {
    if (call.text(name).empty()) continue;
    return fail_field(name, "a merged log is read by lines", "choose a pod, or use `tail`");
  }
  const bool follows = TRY(call.flag("follow"));
  headers.emplace_back("Drover-Offsets", TRY(seek_each(call, logs)));
  std::int64_t waiting = 0;
  for (files::GrowingFile& log : logs) waiting += TRY(log.size()) - log.offset();
  TRY(call.begin(log_type, std::move(headers)));
  files::MergedLog merged(std::move(logs));
  if (follows)
    TRY(follow(call, [&] { return merged.read(false); }, [&] { merged.catch_up(); }, is_finished));
  // A pod that writes faster than the client reads must not keep a plain read from ending.
  constexpr std::int64_t most_growth = 16;
  const std::int64_t most = follows ? INT64_MAX : (waiting + 1) * most_growth;
  for (std::int64_t sent = 0; sent < most;) {
    const std::string lines = TRY(merged.read(true));
    if (lines.empty()) break;
    TRY(call.exchange.write(lines));
    sent += std::ssize(lines);
  }
  return call.exchange.finish();
}

/// The log that the call and its query name.
struct ChosenLog {
  PodChoice choice;
  int attempt = 1;
  Crew crew;
  ContainerChoice container;

  [[nodiscard]] files::GrowingFile of_pod(const Call& call, std::size_t rank,
                                          std::size_t count) const {
    return call.services.work_dirs.growing_log(files::WorkPlace::of(call.subject.workload),
                                               {choice.position, attempt, rank, container.name},
                                               count);
  }
};

Result<ChosenLog> choose_log(Call& call) {
  TRY(refuse_if_external(call, Deed::read_log));
  PodChoice choice = TRY(choose_pod(call.subject, call.text("pod"), "a log"));
  if (call.subject.workload.array) call.subject.position = choice.position;
  const int attempt =
      TRY(choose_attempt(call, TRY(read_run(call, choice.position)), choice.attempt));
  Crew crew = TRY(crew_of(call, choice.position, attempt));
  ContainerChoice container = TRY(choose_container(call, choice, attempt, crew));
  return ChosenLog{std::move(choice), attempt, std::move(crew), std::move(container)};
}

}  // namespace

std::vector<Parameter> extent_parameters() {
  return {{"tail", "integer", "Only the last lines, this many"},
          {"tailBytes", "integer", "Only the last bytes, this many"},
          {"offset", "integer", "Begin at this byte"},
          {"length", "integer", "Give no more bytes than this"},
          {"follow", "boolean", "Go on until it ends"}};
}

Result<> send_file(Call& call, files::GrowingFile file, std::string_view content_type,
                   net::Fields headers, const std::function<Result<bool>()>& is_finished) {
  const bool follows = TRY(call.flag("follow"));
  const auto length = TRY(call.count("length"));
  if (length && follows) {
    return fail_field("length", "what is followed has no length", "leave out `length` or `follow`");
  }
  if (const auto offset = TRY(call.count("offset"))) {
    file.seek(*offset);
  } else if (const auto bytes = TRY(call.count("tailBytes"))) {
    file.seek(std::max<std::int64_t>(0, TRY(file.size()) - *bytes));
  } else if (const auto lines = TRY(call.count("tail"))) {
    TRY(file.seek_last_lines(*lines));
  }
  std::int64_t end = TRY(file.size());  // Any refusal comes before the reply begins.
  headers.emplace_back("Drover-Offset", std::to_string(file.offset()));
  headers.emplace_back("Drover-Size", std::to_string(end));
  TRY(call.begin(content_type, std::move(headers)));
  if (follows) {
    TRY(follow(call, [&] { return file.read(INT64_MAX); }, [&] { file.catch_up(); }, is_finished));
    end = TRY(file.size());
  }
  if (length && *length < end - file.offset()) end = file.offset() + *length;
  TRY(send_until(call, file, end));
  return call.exchange.finish();
}

Result<> send_log(Call& call) {
  const ChosenLog chosen = TRY(choose_log(call));
  const Crew& crew = chosen.crew;
  files::GrowingFile log = chosen.of_pod(call, chosen.container.rank, 1);
  TRY(refuse_if_removed(call, log));
  const net::Fields headers{{"Drover-Attempt", std::to_string(chosen.attempt)}};
  const auto is_finished = [&]() -> Result<bool> {
    const Run run = TRY(read_run(call, chosen.choice.position));
    return run.attempt > chosen.attempt || has_ended(run.phase) || run.phase == Phase::Debugging;
  };
  // The same handler serves the log as a file, which is the first pod's.
  const bool merges = call.text("merge").empty()
                          ? crew.has_several_commands && call.text("path").empty()
                          : TRY(call.flag("merge"));
  if (!merges || !chosen.choice.pod.empty())
    return send_file(call, std::move(log), log_type, headers, is_finished);
  std::vector<files::GrowingFile> logs;
  logs.reserve(crew.count);
  for (std::size_t rank = 0; rank < crew.count; ++rank)
    logs.push_back(chosen.of_pod(call, rank, crew.count));
  return send_merged(call, std::move(logs), headers, is_finished);
}

Result<> search_log(Call& call) {
  const ChosenLog chosen = TRY(choose_log(call));
  files::GrowingFile log = chosen.of_pod(call, chosen.container.rank, 1);
  TRY(refuse_if_removed(call, log));
  return send_matches(call, log);
}

void add_last_lines(const files::WorkDirs& work_dirs, const files::WorkPlace& place,
                    std::int64_t position, WorkloadReport& report) {
  const auto pod = std::ranges::find(report.pods, true, &PodReport::failed_first);
  if (pod == report.pods.end()) return;
  files::GrowingFile log =
      work_dirs.growing_log(place, {position, pod->attempt, static_cast<std::size_t>(pod->rank)});
  if (!log.seek_last_lines(last_line_count)) return;
  log.seek(std::max(log.offset(), log.size().value_or(0) - most_last_bytes));
  std::string text = log.read(most_last_bytes).value_or("");
  std::ranges::replace(text, '\r', '\n');
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) report.last_lines.push_back(printable(line));
  }
  if (report.last_lines.empty()) return;
  const std::string_view last = trim(report.last_lines.back());
  // The runner writes why a command did not start to the log too.
  constexpr std::string_view mark = "drover: ";
  if (last.starts_with(mark) &&
      report.message.find(last.substr(mark.size())) != std::string::npos) {
    return;
  }
  report.message += formatted(". Its last line: {}", quote(last));
}

Result<std::optional<FileEntry>> log_as_entry(Call& call) {
  const Result<std::int64_t> position = call.subject.single_position("a log");
  if (!position || call.subject.workload.external) return std::nullopt;
  const Run run = TRY(read_run(call, *position));
  if (latest_attempt(run) == 0) return std::nullopt;
  files::GrowingFile log = call.services.work_dirs.growing_log(
      files::WorkPlace::of(call.subject.workload), {*position, latest_attempt(run)});
  if (!refuse_if_removed(call, log)) return std::nullopt;
  // A log that cannot be read must not hide the other files.
  return FileEntry{.name = std::string(combined_output_name),
                   .size = log.size().value_or(0),
                   .modified_at = log.modified_at().value_or(run.since)};
}

}  // namespace drover::api
