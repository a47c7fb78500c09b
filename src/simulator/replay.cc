#include "simulator/replay.h"

#include <algorithm>
#include <set>

#include "simulator/machines.h"

namespace drover::simulator {
namespace {

/// Every window opens at least once a week.
constexpr Duration patience = std::chrono::weeks(4);
constexpr int most_preempting_rounds = 10'000;

/// Moments, each with the position of a passage.
using Agenda = std::set<std::pair<TimePoint, std::size_t>>;

class Replay {
 public:
  Replay(scheduler::Scheduler scheduler, std::vector<Passage>& passages, const ReplayRules& rules)
      : scheduler_(std::move(scheduler)),
        passages_(passages),
        rules_(rules),
        progress_(passages.size()),
        now_(passages.front().job.since) {}

  Result<ReplayTotals> run() {
    const TimePoint first = now_;
    last_end_ = now_;
    for (std::optional<TimePoint> next = now_; next; next = next_moment()) {
      idle_while_waiting_ += use_of(std::min(rules_.capacity - held_, wanted_), *next - now_);
      now_ = *next;
      scheduler_.set_time(now_);
      TRY(settle());
    }
    // What is still running has been given up, and is not counted as use.
    return ReplayTotals{last_end_ - first, idle_until_last_end_};
  }

 private:
  struct Progress {
    TimePoint since;  ///< When it was queued, or its attempt began.
    TimePoint end;    ///< Of its attempt.
    TimePoint next_checkpoint;
    Duration saved{};  ///< By the checkpoints of earlier attempts.
    scheduler::Ticket ticket = 0;
    std::optional<TimePoint> requeued_at;  ///< By its window's end, which its age counts from.
  };

  /// Does all that happens at this instant.
  Result<> settle() {
    end_attempts();
    for (; arrived_ < passages_.size() && passages_[arrived_].job.since <= now_; ++arrived_) {
      if (passages_[arrived_].fate == Fate::never_started) enqueue(arrived_);
      expect_progress_by(now_);
    }
    mark_checkpoints();
    int preempting_rounds = 0;
    do {
      const scheduler::Decisions decisions = scheduler_.decide();
      for (const scheduler::Start& start : decisions.starts) begin_attempt(start);
      for (const scheduler::Eviction& eviction : decisions.evictions) evict(eviction);
      if (!decisions.evictions.empty() && ++preempting_rounds > most_preempting_rounds) {
        return fail(ErrorCode::Internal,
                    "the scheduler does not stop preempting at " + format_time(now_),
                    "report this as a bug, with the trace and the configuration");
      }
    } while (end_attempts() || (live_ > 0 && scheduler_.next_wake() == now_));
    return {};
  }

  [[nodiscard]] std::optional<TimePoint> next_moment() const {
    const bool all_have_arrived = arrived_ == passages_.size();
    TimePoint next = all_have_arrived ? TimePoint::max() : passages_[arrived_].job.since;
    if (!ends_.empty()) next = std::min(next, ends_.begin()->first);
    if (live_ > 0) {
      if (const auto wake = scheduler_.next_wake()) {
        next = std::min(next, *wake);
      }
    }
    const TimePoint horizon = passages_.back().job.since + 2 * longest_duration;
    if (all_have_arrived && next > std::min(give_up_at_, horizon)) return std::nullopt;
    return next;
  }

  void expect_progress_by(TimePoint moment) {
    give_up_at_ = std::max(give_up_at_, moment + longest_work_ + rules_.min_run_time + patience);
  }

  static std::size_t position(std::int64_t job) { return static_cast<std::size_t>(job - 1); }

  void enqueue(std::size_t at) {
    progress_[at].since = now_;
    longest_work_ = std::max(longest_work_, passages_[at].work);
    wanted_ += passages_[at].amount;
    ++live_;
    scheduler::Job job = passages_[at].job;
    job.since = progress_[at].requeued_at.value_or(job.since);
    scheduler_.set_demand(job, 1);
  }

  void begin_attempt(const scheduler::Start& start) {
    const std::size_t at = position(start.job);
    Passage& passage = passages_[at];
    Progress& progress = progress_[at];
    wanted_ -= passage.amount;
    passage.amount = {};  // An exclusive pod, or a part of a card, is sized by where it lands.
    for (const Placement& pod : start.pods) {
      passage.amount += amount_in(pod.resources, rules_.resource);
    }
    held_ += passage.amount;
    passage.fate = Fate::never_finished;
    passage.started = passage.started.value_or(now_);
    passage.waited += now_ - progress.since;
    progress.since = now_;
    progress.end = now_ + passage.work - progress.saved;
    progress.ticket = start.ticket;
    ends_.emplace(progress.end, at);
    plan_checkpoint(at, now_);
  }

  void evict(const scheduler::Eviction& eviction) {
    const std::size_t at = position(eviction.job);
    Progress& progress = progress_[at];
    if (eviction.cause == scheduler::Eviction::Cause::window) progress.requeued_at = now_;
    ends_.erase({progress.end, at});
    progress.end = std::min(progress.end, now_ + rules_.grace_period);
    ends_.emplace(progress.end, at);
  }

  /// Says whether any attempt ended.
  bool end_attempts() {
    bool any = false;
    for (; !ends_.empty() && ends_.begin()->first <= now_; any = true) {
      end_attempt(ends_.extract(ends_.begin()).value().second);
    }
    return any;
  }

  void end_attempt(std::size_t at) {
    Passage& passage = passages_[at];
    Progress& progress = progress_[at];
    const Duration ran = now_ - progress.since;
    checkpoints_.erase({progress.next_checkpoint, at});
    held_ -= passage.amount;
    --live_;
    passage.ran += ran;
    last_end_ = now_;
    idle_until_last_end_ = idle_while_waiting_;
    if (progress.saved + ran == passage.work) {
      passage.fate = passage.is_cut ? Fate::time_limit : Fate::completed;
      passage.ended = now_;
      scheduler_.release(progress.ticket, scheduler::Ending::finished);
      expect_progress_by(now_);
      return;
    }
    const Duration kept = checkpointed(ran);
    if (kept > 0s) expect_progress_by(now_);
    progress.saved += kept;
    passage.lost += ran - kept;
    ++passage.preemptions;
    scheduler_.release(progress.ticket, scheduler::Ending::interrupted);
    enqueue(at);
  }

  /// The part of an attempt that lies before its last checkpoint.
  [[nodiscard]] Duration checkpointed(Duration ran) const {
    return rules_.checkpoint_interval ? ran - ran % *rules_.checkpoint_interval : 0ms;
  }

  void plan_checkpoint(std::size_t at, TimePoint latest) {
    if (!rules_.checkpoint_interval || !passages_[at].job.preemptible) return;
    progress_[at].next_checkpoint = latest + *rules_.checkpoint_interval;
    checkpoints_.emplace(progress_[at].next_checkpoint, at);
  }

  /// Checkpoints are no events. The scheduler learns of each run's latest when it is about to
  /// decide.
  void mark_checkpoints() {
    while (!checkpoints_.empty() && checkpoints_.begin()->first <= now_) {
      const std::size_t at = checkpoints_.extract(checkpoints_.begin()).value().second;
      const Progress& progress = progress_[at];
      const TimePoint latest = progress.since + checkpointed(now_ - progress.since);
      scheduler_.mark_checkpoint(progress.ticket, latest);
      plan_checkpoint(at, latest);
    }
  }

  scheduler::Scheduler scheduler_;
  std::vector<Passage>& passages_;
  const ReplayRules& rules_;
  std::vector<Progress> progress_;
  Agenda ends_;
  Agenda checkpoints_;
  std::size_t arrived_ = 0;
  std::int64_t live_ = 0;  ///< Waiting or running.
  Milli held_;
  Milli wanted_;
  TimePoint now_;
  TimePoint last_end_;
  TimePoint give_up_at_;
  Duration longest_work_{};
  double idle_while_waiting_ = 0;
  double idle_until_last_end_ = 0;
};

}  // namespace

Result<ReplayTotals> replay(scheduler::Scheduler scheduler, std::vector<Passage>& passages,
                            const ReplayRules& rules) {
  if (passages.empty()) return ReplayTotals{};
  return Replay(std::move(scheduler), passages, rules).run();
}

}  // namespace drover::simulator
