#include "engines/slurm/accounting.h"

#include "engines/slurm/outcome.h"
#include "model/gang.h"

namespace drover::engines::slurm {
namespace {

/// How long slurmdbd may lag behind the controller before the files are believed instead.
constexpr Duration longest_lag = 30s;

/// The same while it does not answer at all, for a job that nothing else knows the times of.
constexpr Duration longest_outage = 1h;

constexpr int pause_after_failure = 6;  // In intervals.

}  // namespace

bool is_closed(const JobRecord& run) {
  return run.end && (stage_of(run) == Stage::ended || run.state == "REQUEUED");
}

void Accounting::ask(const std::vector<std::string>& ids, const std::optional<Settings>& settings) {
  settings_ = settings;
  runs_.clear();
  if (ids.empty()) trouble_.clear();
  if (ids.empty() || (settings && !settings->has_accounting)) return;
  if (!trouble_.empty() && Clock::now() < resumes_at_) return;
  Result<JobListing> listing = desk_.client.past_runs(ids);
  if (!listing) {
    if (std::exchange(trouble_, listing.error().message).empty()) troubled_since_ = Clock::now();
    resumes_at_ = Clock::now() + desk_.config.slurm.poll_interval * pause_after_failure;
    return;
  }
  trouble_.clear();
  for (JobRecord& run : listing->jobs) {
    Runs& runs = runs_[run.id];
    // A job that changes its size gets another row, and is still the same run.
    if (!runs.empty() && runs.back().state == "RESIZING") {
      run.start = runs.back().start;
      runs.pop_back();
    }
    runs.push_back(std::move(run));
  }
}

std::optional<Accounting::Runs> Accounting::runs_of(Job& job, int count, bool is_over) {
  if (settings_ && !settings_->has_accounting) return Runs();
  if (!trouble_.empty()) {
    // What the controller sends it afterwards takes a while to arrive.
    job.accounting_awaited_since.reset();
    const Duration patience = is_over && !job.must_stop ? longest_outage : longest_lag;
    return Clock::now() - troubled_since_ > patience ? std::optional(Runs()) : std::nullopt;
  }
  Runs runs = runs_[job.id];
  std::erase_if(runs, [&](const JobRecord& run) { return run.uid != job.place.uid; });
  const bool is_whole = std::ssize(runs) >= count &&
                        is_closed(runs[static_cast<std::size_t>(count - 1)]) &&
                        (!is_over || (is_closed(runs.back()) && runs.back().state != "REQUEUED"));
  if (!job.accounting_awaited_since) job.accounting_awaited_since = Clock::now();
  if (!is_whole && Clock::now() - *job.accounting_awaited_since < longest_lag) return std::nullopt;
  job.accounting_awaited_since.reset();
  for (JobRecord& run : runs) {
    if (run.total.gpus > Milli{} || (settings_ && settings_->accounts_for_gpus)) continue;
    run.total.gpus = job.latest ? job.latest->total.gpus : total_of(job.asked).gpus;
  }
  return runs;
}

}  // namespace drover::engines::slurm
