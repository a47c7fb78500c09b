#include "engines/slurm/tracker.h"

#include <algorithm>

#include "base/text.h"
#include "engines/slurm/outcome.h"
#include "engines/slurm/sample_scan.h"
#include "model/gang.h"

namespace drover::engines::slurm {
namespace {

using Kind = Observation::Kind;
using Step = Job::Step;

/// A job that is COMPLETING for longer has most likely ended, on a node that is stuck.
constexpr Duration longest_ending = 2min;

/// Bounds the look through a directory that its owner can fill.
constexpr int most_unseen_runs = 100;

bool is_held(const JobRecord& record) {
  return record.state == "PENDING" && record.reason == "JobHeldUser";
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

bool is_awaited(const Job& job) {
  return job.is_replica && job.has_started && job.step == Step::released && !job.must_stop &&
         (job.standing.kind == Kind::preparing || job.standing.reason == Reason::Unready);
}

Tracker::Tracker(Desk& desk, Submitter& submitter, Accounting& accounting,
                 const JobListing& listing)
    : desk_(desk), submitter_(submitter), accounting_(accounting), listing_(listing) {
  for (const JobRecord& record : listing.jobs) {
    by_id_.emplace(record.id, &record);
    if (std::string key = key_in(record); !key.empty()) by_key_.emplace(std::move(key), &record);
  }
}

bool Tracker::run(const std::optional<Settings>& settings) {
  std::vector<std::string> in_question;
  for (auto& [key, job] : desk_.jobs) {
    if (job.step == Step::doubtful) resolve_doubt(job);
    for (auto [entry, last] = by_key_.equal_range(key); entry != last; ++entry) {
      const JobRecord& record = *entry->second;
      if (record.id != job.id && record.uid == job.place.uid && is_held(record)) {
        copies_[record.uid].push_back(record.id);
      }
    }
    if (job.id.empty() || job.step == Step::ended) continue;
    const JobRecord* own = record_of(job);
    job.is_missing = own == nullptr && !listing_.unreadable.contains(job.id);
    if (job.is_missing || (own != nullptr && own->restarts > job.restarts))
      in_question.push_back(job.id);
  }
  accounting_.ask(in_question, settings);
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

void Tracker::glance() {
  for (auto& [key, job] : desk_.jobs) {
    const JobRecord* record = is_awaited(job) ? record_of(job) : nullptr;
    if (record != nullptr && record->restarts == job.restarts &&
        stage_of(*record) == Stage::running) {
      follow(job, *record);
    }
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

void Tracker::follow(Job& job, const JobRecord& record) {
  const Stage stage = stage_of(record);
  if (stage == Stage::ending) return follow_ending(job);
  job.ending_since.reset();
  if (record.restarts > job.restarts) {
    const auto past = accounting_.runs_of(job, record.restarts, false);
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
  Observation seen = standing_of(job);
  if (stage == Stage::suspended && seen.kind == Kind::started) {
    seen.reason = Reason::Suspended;
    seen.message = formatted("Slurm has suspended job {}", job.id);
  }
  seen.started_at = record.start.value_or(now());
  seen.room = room_for(job, record);
  tell(job, std::move(seen));
}

/// Of a job that Slurm runs. If its pods' files tell nothing, what they told last stands.
Observation Tracker::standing_of(Job& job) const {
  if (job.is_quiet) return {};
  const Result<Traces> traces = traces_of(job, job.restarts);
  if (!traces || (!traces->standing && !traces->claimed_at)) return job.standing;
  if (!traces->standing) {
    job.is_quiet = true;
    job.standing = {};
  } else if (traces->standing->kind != Kind::exited) {
    job.standing = *traces->standing;
  }
  return job.standing;
}

void Tracker::follow_ending(Job& job) {
  if (!job.ending_since) job.ending_since = Clock::now();
  if (Clock::now() - *job.ending_since < longest_ending) return;
  tell(job,
       {.kind = Kind::unreachable,
        .message = formatted("Slurm has not confirmed that job {} has left its nodes", job.id)});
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
  if (!run) {
    const auto over_by = next != nullptr
                             ? next->submitted_at
                             : traces_of(job, job.restarts + 1).value_or(Traces{}).claimed_at;
    seen.finished_at = std::min(seen.finished_at, over_by.value_or(seen.finished_at));
  }
  drain_samples(desk_, job);
  tell(job, as_requeue(std::move(seen), job.id));
  ++job.restarts;
  job.has_started = job.is_quiet = false;
  job.standing = {.kind = job.is_replica ? Kind::preparing : Kind::started};
  job.latest.reset();
  job.own_cause.reset();
  job.step = Step::released;
  return true;
}

void Tracker::close_forgotten(Job& job) {
  int last = job.restarts;
  Result<Traces> later = traces_of(job, last + 1);
  while (later && later->claimed_at && last < job.restarts + most_unseen_runs) {
    later = traces_of(job, ++last + 1);
  }
  const auto past = accounting_.runs_of(job, last + 1, true);
  if (!past && !accounting_.trouble().empty()) {
    tell(job, {.kind = Kind::unreachable,
               .message = "It has left Slurm's queue, and Slurm's accounting does not answer: " +
                          accounting_.trouble()});
  }
  if (!past) return;
  const bool is_accounted =
      std::ssize(*past) > last && is_closed(past->back()) && past->back().state != "REQUEUED";
  if (is_accounted) last = static_cast<int>(past->size()) - 1;
  if (!is_accounted && !later) {
    return tell(job, {.kind = Kind::unreachable,
                      .message = "It has left Slurm's queue, and its records cannot be read: " +
                                 later.error().message});
  }
  while (job.restarts < last) {
    if (!close_run(job, nullptr, *past)) return;
  }
  const Result<Traces> traces = traces_of(job, last);
  if (is_accounted) {
    end(job, ending_of(past->back(), traces && !job.is_external ? &*traces : nullptr),
        &past->back());
  } else if (traces) {
    end(job, ending_of(job.id, *traces, now()), nullptr);
  }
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
  if (seen.started_at || job.has_started) drain_samples(desk_, job);
  tell(job, std::move(seen));
  submitter_.note_room(job.place.uid);
}

void Tracker::tell(Job& job, Observation seen) {
  // A long pull is no reason to ask Slurm more often.
  const bool is_urgent = !job.is_external && seen.kind != Kind::preparing;
  if (desk_.report(job, std::move(seen)) && is_urgent) has_news_ = true;
}

}  // namespace drover::engines::slurm
