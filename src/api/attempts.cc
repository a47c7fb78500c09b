#include "api/attempts.h"

#include <algorithm>
#include <set>

#include "api/access.h"
#include "api/reports.h"
#include "api/steps.h"
#include "base/text.h"
#include "model/index_ranges.h"
#include "model/serving.h"
#include "store/attempts.h"
#include "store/listing.h"

namespace drover::api {
namespace {

// A page ends at whichever comes first, so that no transaction is long.
constexpr std::int64_t most_workloads = 500;
constexpr std::int64_t most_attempts = 2000;

/// Where a page begins.
struct Cursor {
  std::int64_t workload = 0;
  std::int64_t position = 0;
  std::int64_t attempt = 0;
};

Result<Cursor> parse_cursor(std::string_view text) {
  if (text.empty()) return Cursor{};
  std::vector<std::int64_t> numbers;
  for (const auto part : split(text, '.')) numbers.push_back(parse_integer(part).value_or(-1));
  if (numbers.size() == 3 && std::ranges::min(numbers) >= 0) {
    return Cursor{numbers[0], numbers[1], numbers[2]};
  }
  return fail_field("after", quote(text) + " is no place in this list",
                    "give the `next` of the page before");
}

/// By workload, the positions that were asked for; none for all of them.
using Wanted = std::map<std::int64_t, std::set<std::int64_t>>;

Result<Wanted> by_references(store::Database& database, const AttemptQuery& query,
                             const store::Scope& scope) {
  Wanted wanted;
  std::vector<std::int64_t> whole;
  for (const std::string& reference : query.workloads) {
    const Result<Subject> subject = find_subject(database, reference, scope);
    if (!subject && subject.error().code == ErrorCode::NotFound) continue;
    if (!subject) return fail(subject.error());
    std::set<std::int64_t>& positions = wanted[subject->workload.id];
    if (subject->position) positions.insert(*subject->position);
    if (!subject->position) whole.push_back(subject->workload.id);
  }
  for (const std::int64_t id : whole) wanted[id].clear();
  return wanted;
}

Result<Wanted> by_filters(store::Database& database, const AttemptQuery& query,
                          const store::Scope& scope, std::int64_t first) {
  std::vector<std::string> kinds{""};
  if (query.live || query.since) {
    kinds = {"phase==Pending|Initializing|Running|Degraded|Debugging|Stopping|Deleting",
             "phase==Stopped,reason==Held"};
  }
  if (query.since) kinds.push_back("finishedAt>=" + format_time(*query.since));
  Wanted wanted;
  for (const std::string& kind : kinds) {
    WorkloadQuery search{.filters = query.filters, .sort_order = "asc"};
    search.filters.insert(search.filters.end(), {formatted("id>={}", first), kind});
    const bool is_of_history = kind.empty() || kind.starts_with("finishedAt");
    for (const bool deleted : {false, true}) {
      if (deleted && !is_of_history) continue;
      search.deleted = deleted;
      const auto page =
          TRY(store::list_workloads(database, search, {most_workloads + 1}, now(), scope));
      for (const std::int64_t id : page.items) wanted[id];
    }
  }
  return wanted;
}

AttemptReport report_on_attempt(const Workload& workload, const Run& run) {
  AttemptReport report{run};
  report.workload = workload.id;
  report.id = workload.id;
  if (workload.array && !has_replicas(workload)) {
    report.id = workload.run_ids().id_at(run.position);
    report.index = workload.array->index_at(run.position);
  }
  report.superseded = run.superseded;
  report.uid = workload.uid;
  report.queue = run.terms ? run.terms->queue : workload.queue;
  report.time_limit = run.terms ? run.terms->time_limit : workload.time_limit;
  report.since = run.since;
  if (!run.engine_id.empty()) report.engine_id = run.engine_id;
  if (run.is_handed_over()) report.expected_start = run.expected_start;
  report.cost = std::min(run.cost + accruing(run), most_money);
  for (const PodRecord& pod : run.pods) {
    report.pods.push_back({pod.node, pod.host_name(), pod.resources, pod.gpus});
  }
  if (!run.pods.empty()) return report;
  for (const Wait& wait : workload.waits) {
    if (wait.is_for_namesake) continue;
    report.waits_for.push_back({wait.index ? formatted("{}_{}", wait.workload, *wait.index)
                                           : std::to_string(wait.workload),
                                wait.outcome, wait.delay});
  }
  return report;
}

/// Reads one page inside one transaction.
class Pager {
 public:
  Pager(const Call& call, store::Database& database, const AttemptQuery& query)
      : call_(call),
        database_(database),
        query_(query),
        ended_since_(query.since  ? query.since
                     : query.live ? std::optional(TimePoint::max())
                                  : std::nullopt) {}

  Result<> read(const Wanted& wanted, Cursor from) {
    for (auto entry = wanted.lower_bound(from.workload); entry != wanted.end(); ++entry) {
      if (std::ssize(targets) == most_workloads || std::ssize(list.attempts) >= most_attempts) {
        list.next = formatted("{}.0.0", entry->first);
      }
      if (list.next) break;
      const Workload workload = TRY(load_subject(database_, {entry->first})).workload;
      targets.push_back({workload.id});
      if (entry->second.empty())
        TRY(add_all(workload, workload.id == from.workload ? from : Cursor{}));
      for (const std::int64_t position : entry->second) {
        TRY(add_rows(workload, {.first_position = position, .last_position = position}));
        if (workload.untouched.contains(position)) add_untouched(workload, position);
      }
    }
    return {};
  }

  AttemptList list;
  std::vector<Target> targets;

 private:
  Result<> add_rows(const Workload& workload, store::AttemptRange range) {
    range.superseded_too = query_.earlier;
    if (!query_.earlier) range.ended_since = ended_since_;
    std::vector<Run> runs = TRY(store::list_attempts(database_, workload.id, range));
    if (std::ssize(runs) == range.limit) {
      list.next = formatted("{}.{}.{}", workload.id, runs.back().position, runs.back().attempt);
      runs.pop_back();
    }
    const bool with_steps = query_.steps && call_.caller.may_act_for(workload.user);
    for (const Run& run : runs) {
      AttemptReport& report = list.attempts.emplace_back(report_on_attempt(workload, run));
      if (with_steps && !run.pods.empty()) {
        report.steps = TRY(steps_of(call_.services.home, workload, run));
      }
    }
    return {};
  }

  /// Null if they have ended too long ago.
  AttemptReport* add_untouched(const Workload& workload, std::int64_t position) {
    Run run = untouched_run(workload, position);
    if (has_ended(run.phase) && run.reason != Reason::Held) {
      run.finished_at = workload.finished_at.value_or(workload.since);
      if (run.finished_at < ended_since_) return nullptr;
    }
    return &list.attempts.emplace_back(report_on_attempt(workload, run));
  }

  Result<> add_all(const Workload& workload, Cursor from) {
    TRY(add_rows(workload, {.first_position = from.position,
                            .first_attempt = from.attempt,
                            .limit = most_attempts + 1}));
    if (list.next || !workload.array || workload.untouched.count(workload.run_count()) == 0)
      return {};
    AttemptReport* report = add_untouched(workload, workload.untouched.first);
    if (report == nullptr) return {};
    std::vector<std::int64_t> indexes;
    for (std::int64_t at = workload.untouched.first; at < workload.run_count(); ++at) {
      if (workload.untouched.contains(at)) indexes.push_back(workload.array->index_at(at));
    }
    // Once runs have been added, the sweep's own id is that of an earlier run.
    const auto last = workload.array->position_of(indexes.back());
    report->id =
        workload.added_ids.empty() ? workload.id : workload.run_ids().id_at(last.value_or(0));
    report->index.reset();
    report->indexes = TRY(Array::parse(compress_indexes(indexes)));
    return {};
  }

  const Call& call_;
  store::Database& database_;
  const AttemptQuery& query_;
  std::optional<TimePoint> ended_since_;
};

/// A pending workload's report says why it waits. An array that also runs has to be asked about.
void explain_pending(const Call& call, AttemptList& list) {
  std::map<std::int64_t, control::Explanation> explanations;
  std::vector<std::int64_t> others;
  std::set<std::int64_t> handed_over;
  for (const WorkloadReport& workload : list.workloads) {
    if (workload.runs && std::ranges::count(workload.pods, Phase::Pending, &PodReport::phase) > 0) {
      handed_over.insert(workload.id);
    }
    if (workload.phase == Phase::Pending && workload.reason) {
      explanations[workload.id] = {*workload.reason, workload.message, workload.expected_start};
    } else if (workload.runs && workload.runs->pending > 0) {
      others.push_back(workload.id);
    }
  }
  if (!others.empty()) {
    auto more = call.services.control.ask(
        [&](const control::State& state) { return state.explain(others); });
    for (auto& [id, explanation] : more) explanation.message.clear();  // It may name any workload.
    explanations.merge(more);
  }
  for (AttemptReport& attempt : list.attempts) {
    const auto found = explanations.find(attempt.workload);
    if (attempt.phase != Phase::Pending || found == explanations.end()) continue;
    if (attempt.index && attempt.reason == Reason::BackOff) continue;
    if (!attempt.pods.empty() && attempt.reason) continue;  // Its engine has said why.
    if (attempt.pods.empty() && handed_over.contains(attempt.workload)) {
      explain_as_following(attempt);
      continue;
    }
    attempt.reason = found->second.reason;
    attempt.message = found->second.message;
    attempt.expected_start = found->second.expected_start;
  }
}

}  // namespace

Result<AttemptList> list_attempts(Call& call, const AttemptQuery& query) {
  if (query.workloads.size() > AttemptQuery::most_workloads) {
    return fail_field("workload", formatted("over {} are named", AttemptQuery::most_workloads),
                      "ask in several requests", ErrorCode::TooLarge);
  }
  const Cursor from = TRY(parse_cursor(query.after));
  const store::Scope scope = scope_of(call);
  AttemptList list;
  std::vector<Target> targets;
  TRY(call.services.store.read([&](store::Database& database) -> Result<> {
    Pager pager(call, database, query);
    TRY(pager.read(TRY(query.workloads.empty() ? by_filters(database, query, scope, from.workload)
                                               : by_references(database, query, scope)),
                   from));
    list = std::move(pager.list);
    targets = std::move(pager.targets);
    return {};
  }));
  list.workloads = TRY(report_on(call, targets, Scripts::without));
  explain_pending(call, list);
  return list;
}

}  // namespace drover::api
