// hold, release, requeue and requeuehold.

#include <algorithm>

#include "base/text.h"
#include "model/index_ranges.h"
#include "slurm_commands/views/conventions.h"
#include "slurm_commands/views/scontrol.h"
#include "slurm_commands/views/slurm_ids.h"

namespace drover::slurm_commands::scontrol_verbs {
namespace {

using client::Client;

bool are_all(const std::vector<Job>& jobs, bool (Job::*test)() const) {
  return std::ranges::all_of(jobs, test);
}

/// Changes what one id means: in one request if that is a whole workload, and else run by run.
Result<> change_one(Client& client, const JobId& id, const std::vector<Job>& jobs,
                    const JobChange& change) {
  if (jobs.empty() || !id.step.empty()) return fail(ErrorCode::NotFound, "");
  if (means_all_runs(id, jobs[0])) return change(client, jobs, std::to_string(id.number));
  Result<> worst;
  for (const Job& job : jobs) {
    for (const Job& run : job.single_runs()) {
      if (Result<> outcome = change(client, {run}, run.reference()); !outcome) worst = outcome;
    }
  }
  return worst;
}

int report(const std::string& id, const std::vector<Job>& jobs, const Error& error,
           std::string_view last_lead) {
  const std::string words = slurm_words_for(error);
  const bool is_of_several = !jobs.empty() && !jobs.back().indexes.empty();
  refuse(is_of_several ? formatted("{}_{}: {}", jobs.back().workload->id,
                                   compress_indexes(jobs.back().indexes), words)
                       : formatted("{} for job {}", words, id));
  if (!last_lead.empty()) refuse(formatted("{}{}", last_lead, words));
  if (words == error.message) {
    messages.hint(error.hint);
  } else {
    messages.explain(error);
  }
  return 1;
}

Result<> check_not_finished(const std::vector<Job>& jobs) {
  if (!are_all(jobs, &Job::has_finished)) return {};
  return fail(ErrorCode::Conflict, "Job has already finished");
}

Result<> check_may_requeue(const std::vector<Job>& jobs) {
  if (jobs[0].options().interactive) {
    return fail(ErrorCode::Conflict, "Only batch jobs are accepted or processed");
  }
  if (jobs[0].options().requeue == false) {
    return fail(ErrorCode::Conflict, "Requested operation is presently disabled",
                "it was submitted with --no-requeue");
  }
  if (are_all(jobs, &Job::is_pending)) return fail(ErrorCode::Conflict, "Job is pending execution");
  return {};
}

}  // namespace

int change_jobs(const Words& words, const JobChange& change, std::string_view last_lead) {
  Selection selection;
  int status = 0;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string key = equals == std::string::npos ? "" : to_lower(word.substr(0, equals));
    const std::string value = word.substr(key.empty() ? 0 : equals + 1);
    if (key == "name" || key == "jobname") {
      selection.names.push_back(value);
    } else if (auto ids = parse_job_ids(value);
               ids && !ids->empty() && (key.empty() || abbreviates(key, "jobid", 3))) {
      std::ranges::move(*ids, std::back_inserter(selection.ids));
    } else {
      status = report(word, {}, {ErrorCode::NotFound}, last_lead);
    }
  }
  if (selection.ids.empty() && selection.names.empty()) return status;

  const auto change_all = [&]() -> Result<> {
    auto client = TRY(Client::connect());
    if (!selection.names.empty()) {
      const Selected named = TRY(select_jobs(
          client,
          {.names = std::exchange(selection.names, {}), .is_mine = true, .query = {.live = true}}));
      for (const Job& job : named.jobs) {
        const std::int64_t number = job.workload->id;
        if (!selection.ids.empty() && selection.ids.back().number == number) continue;
        selection.ids.push_back({.number = number, .text = std::to_string(number)});
      }
      if (selection.ids.empty()) return fail(ErrorCode::NotFound, "no job of yours has that name");
    }
    const Selected selected = TRY(select_by_either_id(client, selection));
    for (const JobId& id : selection.ids) {
      const std::vector<Job> jobs = selected.meant_by(id);
      const Result<> outcome = change_one(client, id, jobs, change);
      if (!outcome) status = report(id.text, jobs, outcome.error(), last_lead);
    }
    return {};
  };
  const Result<> outcome = change_all();
  if (!outcome) messages.failure("slurm_load_jobs error: ", outcome.error());
  return outcome ? status : 1;
}

int hold(const Words& words) {
  const auto change = [](Client& client, const std::vector<Job>& jobs,
                         const std::string& reference) -> Result<> {
    TRY(check_not_finished(jobs));
    if (std::ranges::any_of(jobs, &Job::is_pending)) {
      TRY(client.hold(reference));
    } else {
      messages.warning(formatted("job {} is running, so holding it has no effect", reference));
    }
    return {};
  };
  return change_jobs(words, change, "slurm_suspend error: ");
}

int release(const Words& words) {
  const auto change = [](Client& client, const std::vector<Job>& jobs,
                         const std::string& reference) -> Result<> {
    TRY(check_not_finished(jobs));
    const auto is_held = [](const Job& job) { return job.attempt.reason == Reason::Held; };
    if (std::ranges::none_of(jobs, is_held)) return {};
    const auto released = TRY(client.release(reference));
    for (const std::string& warning : released->warnings) messages.warning(warning);
    return {};
  };
  return change_jobs(words, change, "slurm_suspend error: ");
}

int requeue(const Words& words) {
  outlast_own_job();
  return change_jobs(
      words,
      [](Client& client, const std::vector<Job>& jobs, const std::string& reference) -> Result<> {
        TRY(check_may_requeue(jobs));
        if (std::ranges::none_of(jobs, &Job::is_held)) {
          TRY(client.restart(reference, ""));
          return {};
        }
        // Restarting the whole array would let its held runs go.
        for (const Job& job : jobs) {
          if (job.is_pending()) continue;
          for (const Job& run : job.single_runs()) TRY(client.restart(run.reference(), ""));
        }
        return {};
      });
}

int requeue_and_hold(const Words& words) {
  outlast_own_job();
  return change_jobs(
      words,
      [](Client& client, const std::vector<Job>& jobs, const std::string& reference) -> Result<> {
        TRY(check_may_requeue(jobs));
        TRY(client.restart_held(reference));
        return {};
      });
}

}  // namespace drover::slurm_commands::scontrol_verbs
