#include "engines/slurm/submitter.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "engines/slurm/job_options.h"

namespace drover::engines::slurm {
namespace {

using Kind = Observation::Kind;
using Step = Job::Step;

/// Between these, stops and releases get their turn.
constexpr int most_at_once = 8;

/// In intervals. A limit may also be raised, or be met by jobs that this server does not see.
constexpr int pause_at_limit = 12;

constexpr int most_doublings = 5;

bool may_pass(const Error& error) {
  return error.code == ErrorCode::Unavailable || error.code == ErrorCode::NoSpace;
}

bool waits_in_slurm(const Job& job) {
  return !job.is_external && !job.id.empty() && job.step != Step::ended && !job.has_started;
}

}  // namespace

void Submitter::add(Job& job) {
  const PodRequest& request = *job.request;
  std::string name = formatted("{} {} {} {}", request.uid, job.pool(), request.handover.partition,
                               request.handover.account);
  for (const std::string& option : request.spec->slurm_options) {
    if (option.starts_with("--qos")) name += option;
  }
  Lane& lane = lanes_[name];
  lane.uid = request.uid;
  lane.keys[{request.id, request.position}] = request.key;
  if (lane.obstacle) desk_.report(job, *lane.obstacle);
}

void Submitter::note_room(std::uint32_t uid) {
  for (auto& [name, lane] : lanes_) {
    if (lane.uid == uid && lane.silences == 0) lane.resumes_at = {};
  }
}

void Submitter::note_outage(const std::string& message) {
  for (auto& [name, lane] : lanes_) hold_up(lane, Reason::Unreachable, message, 0s);
}

bool Submitter::work() {
  for (auto& [key, job] : desk_.jobs) {
    if (job.step == Step::submitted && job.request && !job.must_stop) accept(job);
  }
  const bool has_cancelled = cancel_due();
  const bool has_released = release_due();
  return submit_some() || has_cancelled || has_released;
}

bool Submitter::cancel_due() {
  std::map<std::pair<std::uint32_t, bool>, std::vector<Job*>> due;
  for (auto& [key, job] : desk_.jobs) {
    if (job.was_cancelled || job.is_missing || job.id.empty() || job.step == Step::ended) continue;
    // The id of an array that waits is that of its running tasks too.
    if (job.is_external && !job.latest) continue;
    if (job.must_stop || job.own_cause) due[{job.place.uid, job.must_stop}].push_back(&job);
  }
  bool has_told = false;
  for (const auto& [kind, jobs] : due) {
    const auto [uid, is_asked] = kind;
    std::vector<std::string> addresses;
    addresses.reserve(jobs.size());
    for (const Job* job : jobs) addresses.push_back(job->latest ? job->latest->address : job->id);
    // What has begun meanwhile is left to run, unless somebody wants it stopped.
    const Result<> cancelled = is_asked ? desk_.client.cancel(uid, addresses)
                                        : desk_.client.cancel(uid, addresses, {"--state=PENDING"});
    has_told = has_told || cancelled;
    for (Job* job : jobs) {
      job->was_cancelled = cancelled.has_value();
      if (cancelled || may_pass(cancelled.error())) continue;
      desk_.report(*job, {.kind = Kind::unreachable,
                          .message = "Slurm does not cancel it: " + cancelled.error().message});
    }
  }
  return has_told;
}

bool Submitter::release_due() {
  std::map<std::uint32_t, std::vector<Job*>> due;
  for (auto& [key, job] : desk_.jobs) {
    if (job.step == Step::cleared && !job.must_stop && !job.own_cause)
      due[job.place.uid].push_back(&job);
  }
  bool has_told = false;
  for (const auto& [uid, jobs] : due) {
    std::vector<std::string> ids;
    ids.reserve(jobs.size());
    for (const Job* job : jobs) ids.push_back(job->id);
    const Result<> released = desk_.client.release(uid, ids);
    has_told = has_told || released;
    if (!released) log_warning("cannot release jobs in Slurm: " + released.error().message);
    for (Job* job : jobs) {
      job->step = released ? Step::released : Step::unsure;
      if (released) (void)desk_.files.mark_released(job->place);
    }
  }
  return has_told;
}

Job* Submitter::next_in(Lane& lane) {
  for (; !lane.keys.empty(); lane.keys.erase(lane.keys.begin())) {
    const auto job = desk_.jobs.find(lane.keys.begin()->second);
    if (job != desk_.jobs.end() && job->second.step == Step::unsent) return &job->second;
  }
  return nullptr;
}

bool Submitter::submit_some() {
  std::erase_if(lanes_, [](const auto& entry) {
    return entry.second.keys.empty() && entry.second.resumes_at <= Clock::now();
  });
  if (lanes_.empty()) return false;
  std::map<std::uint32_t, std::int64_t> waiting;
  for (const auto& [key, job] : desk_.jobs) {
    // Nothing more is sent while it is unknown what became of the last.
    if (job.step == Step::doubtful) return false;
    if (waits_in_slurm(job)) ++waiting[job.place.uid];
  }
  const std::int64_t most = desk_.config.slurm.max_pending_per_user;
  int tries = 0;
  for (int before = -1; tries > before && tries < most_at_once;) {
    before = tries;
    for (auto& [name, lane] : lanes_) {
      Job* job = next_in(lane);
      if (job == nullptr || lane.resumes_at > Clock::now()) continue;
      // A run that has been given nodes must not wait behind those that have none.
      if (waiting[lane.uid] >= most && job->asked[0].node.empty()) {
        hold_up(lane, Reason::UserLimit,
                formatted("It is not submitted yet: its owner has {} waiting in Slurm, which is "
                          "slurm.maxPendingPerUser",
                          count_of(most, "job")),
                0s);
        continue;
      }
      ++tries;
      if (submit(*job, lane)) ++waiting[lane.uid];
      if (job->step == Step::doubtful) return true;
    }
  }
  return tries > 0;
}

/// Says whether the lane has moved on.
bool Submitter::submit(Job& job, Lane& lane) {
  const PoolConfig* pool = desk_.pool(job.pool());
  if (pool == nullptr || job.place.shared_dir.empty()) {
    desk_.give_up(job, Reason::LaunchFailure,
                  formatted("It did not start: pool {} has changed since it was submitted. "
                            "`drover copy` submits it afresh",
                            job.pool()));
    return true;
  }
  const Duration interval = desk_.config.slurm.poll_interval;
  if (const Result<> prepared = desk_.files.prepare(job.place); !prepared) {
    const std::string& why = prepared.error().message;
    if (may_pass(prepared.error())) {
      hold_up(lane, Reason::EngineQueue, "It cannot be submitted yet: " + why, interval);
      return false;
    }
    desk_.give_up(job, Reason::LaunchFailure, "It did not start: " + why);
    return true;
  }
  Result<std::string> id =
      desk_.client.submit(job.place.uid, application_for(*job.request, *pool, job.place));
  if (id) {
    lane.obstacle.reset();
    lane.silences = 0;
    job.id = std::move(*id);
    job.step = Step::submitted;
    accept(job);
    return true;
  }
  const std::string& words = id.error().message;
  if (id.error().code == ErrorCode::Conflict) {
    hold_up(lane, Reason::UserLimit, "Slurm takes no more jobs for now: " + words,
            interval * pause_at_limit);
    return false;
  }
  if (may_pass(id.error())) {
    job.step = Step::doubtful;
    hold_up(lane, Reason::Unreachable, "Slurm does not answer: " + words,
            interval * (1 << std::min(lane.silences++, most_doublings)));
    desk_.report(job, *lane.obstacle);
    return false;
  }
  desk_.give_up(job, Reason::LaunchFailure, "Slurm refused it: " + words);
  return true;
}

void Submitter::accept(Job& job) {
  const Result<> written = desk_.files.write_plan(job.place, *job.request, job.id);
  if (!written && may_pass(written.error())) {
    desk_.report(job, {.kind = Kind::queued,
                       .message = "It cannot start yet: " + written.error().message,
                       .reason = Reason::EngineQueue});
    return;
  }
  job.request.reset();
  job.step = Step::accepted;
  if (written) {
    desk_.report(job, {.kind = Kind::accepted, .message = "Submitted to Slurm as job " + job.id});
  } else {
    job.own_cause = {.message = "It did not start: " + written.error().message,
                     .reason = Reason::LaunchFailure};
  }
}

void Submitter::hold_up(Lane& lane, Reason reason, std::string message, Duration pause) {
  lane.resumes_at = Clock::now() + pause;
  if (lane.obstacle && lane.obstacle->message == message) return;
  lane.obstacle = {.kind = Kind::queued, .message = std::move(message), .reason = reason};
  for (const auto& [place, key] : lane.keys) {
    const auto job = desk_.jobs.find(key);
    if (job == desk_.jobs.end() || job->second.step != Step::unsent) continue;
    desk_.report(job->second, *lane.obstacle);
  }
}

}  // namespace drover::engines::slurm
