#include "engines/slurm/tracker.h"

#include <algorithm>

#include "base/text.h"
#include "engines/slurm/outcome.h"
#include "model/gang.h"

namespace drover::engines::slurm {
namespace {

using Kind = Observation::Kind;
using Step = Job::Step;

/// How long slurmdbd may lag behind the controller before the files are believed instead.
constexpr Duration accounting_lag = 30s;

bool is_held(const JobRecord& record) {
  return record.state == "PENDING" && record.reason == "JobHeldUser";
}

bool is_closed(const JobRecord& run) {
  return run.end && (stage_of(run) == Stage::ended || run.state == "REQUEUED");
}

std::vector<Placement> room_for(const Job& job, const JobRecord& record) {
  return room_of(record, job.pool(),
                 job.is_external ? std::nullopt : std::optional(total_of(job.asked).memory));
}

}  // namespace

std::string key_in(const JobRecord& record) {
  const auto parts = split(record.command, '/');
  if (parts.size() < 2 || parts.back() != JobPlace::script_name) return {};
  return std::string(parts[parts.size() - 2]);
}

Tracker::Tracker(Desk& desk, Submitter& submitter, const JobListing& listing,
                 std::optional<bool> has_accounting)
    : desk_(desk), submitter_(submitter), listing_(listing), has_accounting_(has_accounting) {
  for (const JobRecord& record : listing.jobs) {
    by_id_.emplace(record.id, &record);
    if (std::string key = key_in(record); !key.empty()) by_key_.emplace(std::move(key), &record);
  }
}

bool Tracker::run() {
  for (auto& [key, job] : desk_.jobs) {
    if (job.step == Step::doubtful) resolve_doubt(job);
    for (auto [entry, last] = by_key_.equal_range(key); entry != last; ++entry) {
      const JobRecord& record = *entry->second;
      if (record.id != job.id && record.uid == job.place.uid && is_held(record)) {
        copies_[record.uid].push_back(record.id);
      }
    }
  }
  ask_accounting();
  for (auto& [key, job] : desk_.jobs) {
    if (job.id.empty() || job.step == Step::ended || listing_.unreadable.contains(job.id)) continue;
    if (const JobRecord* record = record_of(job)) {
      follow(job, *record);
    } else {
      close_forgotten(job);
    }
  }
  return has_news_;
}

void Tracker::greet() {
  for (auto& [key, job] : desk_.jobs) {
    const JobRecord* record = job.is_external && job.last_report.empty() ? record_of(job) : nullptr;
    if (record != nullptr && record->restarts == job.restarts) follow(job, *record);
  }
}

/// A controller that has lost its state gives out the same ids again.
const JobRecord* Tracker::record_of(const Job& job) const {
  const auto found = by_id_.find(job.id);
  if (found == by_id_.end() || found->second->uid != job.place.uid) return nullptr;
  const bool is_same = job.is_external || key_in(*found->second) == job.place.key;
  return is_same ? found->second : nullptr;
}

void Tracker::resolve_doubt(Job& job) {
  const JobRecord* found = nullptr;
  for (auto [entry, last] = by_key_.equal_range(job.place.key); entry != last; ++entry) {
    const JobRecord* record = entry->second;
    const bool is_void = stage_of(*record) == Stage::ended && !has_run(*record);
    if (record->uid != job.place.uid || is_void) continue;
    if (found == nullptr || is_held(*found)) found = record;
  }
  if (found != nullptr) {
    job.id = found->id;
    job.step = job.is_trusted && is_held(*found) ? Step::submitted : Step::unsure;
    if (job.step == Step::unsure) {
      job.request.reset();
      tell(job, {.kind = Kind::accepted, .message = "Found in Slurm as job " + job.id});
    }
  } else if (!job.is_trusted) {
    const Result<Traces> traces = traces_of(job, 0);
    if (traces && traces->claimed_at) return end(job, ending_of(job.id, *traces, now()), nullptr);
    if (traces) desk_.give_up(job, Reason::NodeFailure, "Slurm does not have it");
  } else if (job.must_stop) {
    desk_.give_up(job, Reason::Cancelled, "");
  } else {
    job.step = Step::unsent;
    if (job.request) submitter_.add(job);
  }
}

void Tracker::ask_accounting() {
  std::vector<std::string> ids;
  for (const auto& [key, job] : desk_.jobs) {
    if (job.id.empty() || job.step == Step::ended) continue;
    const JobRecord* record = record_of(job);
    if (record == nullptr || record->restarts > job.restarts) ids.push_back(job.id);
  }
  if (ids.empty() || has_accounting_ == false) return;
  Result<JobListing> runs = desk_.client.past_runs(ids);
  if (!runs) {
    past_ = fail(runs.error());
    return;
  }
  for (JobRecord& run : runs->jobs) (*past_)[run.id].push_back(std::move(run));
}

/// What accounting has of a job, once that is `wanted` runs that have ended, or its last has, or
/// waiting is of no more use.
std::optional<Tracker::Runs> Tracker::past_runs_of(Job& job, std::size_t wanted) {
  if (has_accounting_ == false) return Runs();
  Runs runs = past_ ? (*past_)[job.id] : Runs();
  std::erase_if(runs, [&](const JobRecord& run) { return run.uid != job.place.uid; });
  const bool is_whole =
      wanted > 0 ? runs.size() >= wanted && is_closed(runs[wanted - 1])
                 : !runs.empty() && is_closed(runs.back()) && runs.back().state != "REQUEUED";
  if (!job.accounting_awaited_since) job.accounting_awaited_since = Clock::now();
  const bool is_overdue = Clock::now() - *job.accounting_awaited_since > accounting_lag;
  // The controller's record of a job that goes on is enough; a charge for one that has gone is not
  // guessed while its true times may still come.
  if (!is_whole && (!is_overdue || (!past_ && wanted == 0))) {
    if (!past_ && wanted == 0) {
      tell(job, {.kind = Kind::unreachable,
                 .message = "It has left Slurm's queue, and Slurm's accounting does not answer: " +
                            past_.error().message});
    }
    return std::nullopt;
  }
  job.accounting_awaited_since.reset();
  return runs;
}

void Tracker::follow(Job& job, const JobRecord& record) {
  const Stage stage = stage_of(record);
  if (stage == Stage::ending) return;  // Its nodes are not free yet.
  if (record.restarts > job.restarts) {
    const auto past = past_runs_of(job, static_cast<std::size_t>(record.restarts));
    while (past && job.restarts < record.restarts && close_run(job, &record, *past)) {
    }
    if (job.restarts < record.restarts) return;
  }
  if (stage == Stage::waiting) return follow_waiting(job, record);
  job.latest = record;
  if (stage == Stage::ended) {
    const Result<Traces> traces = traces_of(job, job.restarts);
    return end(job, ending_of(record, traces && !job.is_external ? &*traces : nullptr), &record);
  }
  job.step = Step::released;
  job.request.reset();
  job.has_started = true;
  job.own_cause.reset();
  job.was_cancelled = false;
  Observation seen{.started_at = record.start.value_or(now()), .room = room_for(job, record)};
  if (stage == Stage::suspended) {
    seen.reason = Reason::Suspended;
    seen.message = formatted("Slurm has suspended job {}", job.id);
  }
  tell(job, std::move(seen));
}

void Tracker::follow_waiting(Job& job, const JobRecord& record) {
  if (job.has_started) return;  // Slurm has yet to count the requeue.
  job.latest = record;
  job.was_cancelled = false;
  if (job.step == Step::unsure) {
    const Result<Traces> traces = is_held(record) ? traces_of(job, 0) : Traces{};
    if (traces)
      job.step = is_held(record) && !traces->was_released ? Step::cleared : Step::released;
  }
  if (job.step != Step::released) return;
  Observation seen = waiting_of(record);
  const PoolConfig* pool = desk_.pool(job.pool());
  const bool is_placed = !job.is_external && pool != nullptr && !pool->is_shared();
  // On a dedicated pool it only waits for Slurm's next pass.
  if (is_placed && record.reason.empty() && job.restarts == 0) return;
  seen.room = job.is_external ? std::vector<Placement>{{job.pool()}} : job.asked;
  for (Placement& pod : seen.room) {
    if (!is_placed) pod.node.clear();
  }
  tell(job, std::move(seen));
}

/// Reports the end of a run after which the job was queued again. `next` is the job as it is now.
bool Tracker::close_run(Job& job, const JobRecord* next, const Runs& past) {
  const Result<Traces> traces = traces_of(job, job.restarts);
  const auto number = static_cast<std::size_t>(job.restarts);
  const bool is_accounted = number < past.size() && is_closed(past[number]);
  if (!traces && !is_accounted) return false;
  std::optional<JobRecord> run;
  if (is_accounted) {
    run = past[number];
  } else if (job.has_started && job.latest && next != nullptr &&
             next->restarts == job.restarts + 1) {
    run = job.latest;
    run->state = state_before_requeue(*traces);
    run->end = next->submitted_at;
  }
  Observation seen = run ? ending_of(*run, traces && !job.is_external ? &*traces : nullptr)
                         : ending_of(job.id, *traces, now());
  if (run && has_run(*run)) seen.room = room_for(job, *run);
  if (!run && next != nullptr) seen.finished_at = std::min(seen.finished_at, next->submitted_at);
  tell(job, as_requeue(std::move(seen), job.id));
  ++job.restarts;
  job.has_started = false;
  job.latest.reset();
  job.step = Step::released;
  return true;
}

void Tracker::close_forgotten(Job& job) {
  const auto past = past_runs_of(job, 0);
  if (!past) return;
  if (!past->empty() && is_closed(past->back())) {
    while (job.restarts + 1 < std::ssize(*past)) {
      if (!close_run(job, nullptr, *past)) return;
    }
    const Result<Traces> traces = traces_of(job, job.restarts);
    return end(job, ending_of(past->back(), traces && !job.is_external ? &*traces : nullptr),
               &past->back());
  }
  for (;;) {
    const Result<Traces> later = traces_of(job, job.restarts + 1);
    if (!later || (later->claimed_at && !close_run(job, nullptr, *past))) return;
    if (!later->claimed_at) break;
  }
  const Result<Traces> traces = traces_of(job, job.restarts);
  if (traces) end(job, ending_of(job.id, *traces, now()), nullptr);
}

Result<Traces> Tracker::traces_of(const Job& job, int restart) const {
  return job.is_external ? Traces{} : desk_.files.read(job.place, restart);
}

void Tracker::end(Job& job, Observation seen, const JobRecord* run) {
  if (run != nullptr && has_run(*run)) seen.room = room_for(job, *run);
  if (job.own_cause && !job.must_stop && !seen.started_at) {
    seen.reason = job.own_cause->reason;
    seen.message = job.own_cause->message;
  }
  tell(job, std::move(seen));
  submitter_.note_room(job.place.uid);
}

void Tracker::tell(Job& job, Observation seen) {
  if (desk_.report(job, std::move(seen)) && !job.is_external) has_news_ = true;
}

}  // namespace drover::engines::slurm
