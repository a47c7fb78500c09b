#include "slurm_commands/views/selection.h"

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "os/account.h"
#include "slurm_commands/views/job_cells.h"

namespace drover::slurm_commands {
namespace {

using Ids = std::multimap<std::int64_t, const JobId*>;

bool passes(const Words& allowed, const std::string& value) {
  return allowed.empty() || std::ranges::count(allowed, value) > 0;
}

/// Only saves fetching: what comes back is filtered again.
void add_filter(AttemptQuery& query, std::string_view field, const Words& values) {
  const auto is_plain = [](const std::string& value) {
    return value.find_first_of("|,=!<> \t") == std::string::npos && !parse_integer(value);
  };
  if (values.empty() || values.size() > 20 || !std::ranges::all_of(values, is_plain)) return;
  query.filters.push_back(formatted("{}=={}", field, join(values, "|")));
}

bool means(const JobId& id, const WorkloadReport& workload, std::optional<std::int64_t> index) {
  if (id.number == workload.id) return !id.indexes || (index && id.indexes->position_of(*index));
  if (id.indexes || !workload.array) return false;
  const std::optional<std::int64_t> position = workload.run_ids().position_of(id.number);
  return position && workload.array->index_at(*position) == index;
}

/// Whether any id means it. Of several runs, only those that are meant are kept.
bool narrow(Job& job, const Ids& ids) {
  const WorkloadReport& workload = *job.workload;
  const RunIds own = workload.run_ids();
  const std::int64_t end = own.added.empty() ? own.workload + own.run_count
                                             : own.added.back().id + own.added.back().count;
  const auto first = ids.lower_bound(workload.id);
  const auto last = ids.lower_bound(end);
  const auto is_meant = [&](std::optional<std::int64_t> index) {
    return std::any_of(first, last,
                       [&](const auto& id) { return means(*id.second, workload, index); });
  };
  if (job.indexes.empty()) return is_meant(job.attempt.index);
  std::erase_if(job.indexes, [&](std::int64_t index) { return !is_meant(index); });
  return !job.indexes.empty();
}

bool passes(const Selection& selection, const Job& job) {
  const auto is_chosen = [&](const std::string& host) { return passes(selection.hosts, host); };
  return (passes(selection.users, job.workload->user) ||
          passes(selection.users, std::to_string(job.attempt.uid))) &&
         passes(selection.names, job.workload->name) &&
         passes(selection.partitions, job.attempt.queue) &&
         passes(selection.accounts, job.workload->project) &&
         passes(selection.qualities, job_cells::qos(job).text) &&
         (selection.hosts.empty() || std::ranges::any_of(job.hosts(), is_chosen) ||
          std::ranges::any_of(job.attempt.pods, is_chosen, &HostShare::node));
}

void add_dormant(AttemptList& page) {
  for (const WorkloadReport& workload : page.workloads) {
    if (workload.reason != Reason::ScaledToZero) continue;
    AttemptReport attempt{workload};
    attempt.workload = attempt.id = workload.id;
    attempt.uid = UINT32_MAX;  // Its report has only the user's name.
    attempt.queue = workload.queue;
    const auto place =
        std::ranges::upper_bound(page.attempts, workload.id, {}, &AttemptReport::workload);
    page.attempts.insert(place, std::move(attempt));
  }
}

/// Turns the API's replies into jobs.
class Gatherer {
 public:
  Gatherer(const Selection& selection, bool is_local) : selection_(selection), is_local_(is_local) {
    for (const JobId& id : selection.ids) ids_.emplace(id.number, &id);
  }

  void take(AttemptList page) {
    if (selection_.takes_dormant) add_dormant(page);
    std::map<std::int64_t, std::shared_ptr<JobSource>> sources;
    for (WorkloadReport& workload : page.workloads) {
      workload.spec.array = workload.array;  // To Slurm's commands a sweep is an array.
      auto source = std::make_shared<JobSource>(JobSource{std::move(workload)});
      selected.workloads.push_back(source);
      sources.emplace(source->id, source);
    }
    for (AttemptReport& attempt : page.attempts) {
      const auto source = sources.find(attempt.workload);
      if (source == sources.end()) continue;
      if (is_local_ && !source->second->gid) add_group(*source->second, attempt.uid);
      Job job{source->second, std::move(attempt)};
      // A run that waits in a cluster's queue has pods, but no nodes yet.
      if (job.is_pending()) job.attempt.pods.clear();
      if (const std::optional<Array> all = std::exchange(job.attempt.indexes, {})) {
        job.indexes.reserve(static_cast<std::size_t>(all->size()));
        for (std::int64_t at = 0; at < all->size(); ++at) job.indexes.push_back(all->index_at(at));
      }
      if ((!ids_.empty() && !narrow(job, ids_)) || !passes(selection_, job)) continue;
      if (job.attempt.reason == Reason::Cancelled) job.cancelled_by = canceller_of(job);
      selected.jobs.push_back(std::move(job));
    }
  }

  Selected selected;

 private:
  void add_group(JobSource& source, std::uint32_t uid) {
    const Result<os::Account> account = accounts_.of_uid(uid);
    if (!account) return;
    source.gid = account->identity.gid;
    const auto [entry, is_new] = groups_.try_emplace(*source.gid);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    if (const group* found = is_new ? ::getgrgid(*source.gid) : nullptr)
      entry->second = found->gr_name;
    source.group = entry->second;
  }

  /// Only the message says who it was, as in "Stopped by ada. It was killed by TERM".
  std::optional<std::uint32_t> canceller_of(const Job& job) {
    const std::string& message =
        job.attempt.message.empty() ? job.workload->message : job.attempt.message;
    const auto words = split(message, ' ');
    if (words.size() < 3 || words[1] != "by") return std::nullopt;
    std::string_view name = words[2];
    if (name.ends_with('.')) name.remove_suffix(1);
    if (name == job.workload->user) return job.attempt.uid;
    if (!is_local_) return std::nullopt;
    const Result<os::Account> account = accounts_.named(std::string(name));
    return account ? std::optional(account->identity.uid) : std::nullopt;
  }

  const Selection& selection_;
  bool is_local_;
  Ids ids_;
  os::Accounts accounts_;
  std::map<std::uint32_t, std::string> groups_;
};

Result<> fetch(client::Client& client, AttemptQuery query, Gatherer& gatherer) {
  do {
    AttemptList page = TRY(client.attempts(query)).value;
    query.after = page.next.value_or("");
    gatherer.take(std::move(page));
  } while (!query.after.empty());
  return {};
}

/// Tools ask for `-u $USER`, which need not be the name that the server knows the caller by.
Result<> add_caller(client::Client& client, Selection& selection) {
  if (!selection.is_mine && selection.users.empty()) return {};
  const Result<os::Account> own = os::Accounts().of_uid(::getuid());
  if (selection.is_mine || (own && passes(selection.users, own->name))) {
    selection.users.push_back(TRY(client.status())->user);
  }
  return {};
}

Words unknown_among(const Words& users, const Selected& selected) {
  Words unknown;
  os::Accounts accounts;
  for (const std::string& user : users) {
    const auto is_theirs = [&](const auto& workload) { return workload->user == user; };
    if (!parse_integer(user) && std::ranges::none_of(selected.workloads, is_theirs) &&
        !accounts.named(user)) {
      unknown.push_back(user);
    }
  }
  return unknown;
}

/// Ids that are asked for in several requests may overlap.
void put_in_order(std::vector<Job>& jobs) {
  const auto key = [](const Job& job) {
    return std::tuple{job.attempt.workload, job.attempt.index.value_or(INT64_MAX),
                      job.attempt.attempt};
  };
  std::ranges::sort(jobs, {}, key);
  jobs.erase(std::ranges::unique(jobs, {}, key).begin(), jobs.end());
}

}  // namespace

bool Selected::knows(const JobId& id) const {
  return std::ranges::any_of(workloads, [&](const auto& workload) {
    if (id.indexes) return id.number == workload->id && workload->spec.array.has_value();
    return workload->run_ids().position_of(id.number).has_value();
  });
}

std::vector<Job> Selected::meant_by(const JobId& id) const {
  const auto workload_of = [](const Job& job) { return job.workload->id; };
  // The ids of runs that were added to a sweep lie beyond those of later workloads.
  const auto grown = std::ranges::find_if(workloads, [&](const auto& workload) {
    return !workload->added_ids.empty() && workload->run_ids().position_of(id.number);
  });
  const auto after = std::ranges::upper_bound(
      jobs, grown == workloads.end() ? id.number : (*grown)->id, {}, workload_of);
  if (after == jobs.begin()) return {};
  std::vector<Job> meant;
  for (const Job& job : std::ranges::equal_range(jobs, workload_of(after[-1]), {}, workload_of)) {
    if (job.indexes.empty() && !means(id, *job.workload, job.attempt.index)) continue;
    if (!narrow(meant.emplace_back(job), {{id.number, &id}})) meant.pop_back();
  }
  return meant;
}

Result<Selected> select_jobs(client::Client& client, Selection selection) {
  const Words named_users = selection.users;
  TRY(add_caller(client, selection));
  const bool is_local = !client.address().socket.empty();
  Gatherer gatherer(selection, is_local);
  AttemptQuery query = selection.query;
  if (selection.ids.empty()) {
    add_filter(query, "user", selection.users);
    add_filter(query, "name", selection.names);
    add_filter(query, "queue", selection.partitions);
    add_filter(query, "project", selection.accounts);
    TRY(fetch(client, query, gatherer));
  }
  std::set<std::string> references;
  for (const JobId& id : selection.ids) references.insert(id.reference());
  while (!references.empty()) {
    query.workloads.clear();
    while (!references.empty() && query.workloads.size() < AttemptQuery::most_workloads) {
      query.workloads.push_back(std::move(references.extract(references.begin()).value()));
    }
    TRY(fetch(client, query, gatherer));
  }
  if (selection.ids.size() > AttemptQuery::most_workloads) put_in_order(gatherer.selected.jobs);
  if (is_local) gatherer.selected.unknown_users = unknown_among(named_users, gatherer.selected);
  return std::move(gatherer.selected);
}

std::vector<Job> steps_meant(const Job& job, const std::vector<JobId>& ids) {
  std::vector<Job> steps = job.steps();
  if (std::ranges::all_of(ids, &std::string::empty, &JobId::step)) return steps;
  std::erase_if(steps, [&](const Job& row) {
    const std::string name = row.step->id == batch_step ? "batch" : std::to_string(row.step->id);
    return std::ranges::none_of(ids, [&](const JobId& id) {
      return (id.step.empty() || id.step == name) && means(id, *job.workload, job.attempt.index);
    });
  });
  return steps;
}

bool is_meant_whole(const Job& job, const std::vector<JobId>& ids) {
  if (std::ranges::all_of(ids, &std::string::empty, &JobId::step)) return true;
  return std::ranges::any_of(ids, [&](const JobId& id) {
    return id.step.empty() && means(id, *job.workload, job.attempt.index);
  });
}

bool means_all_runs(const JobId& id, const Job& job) {
  return id.number == job.workload->id && !id.indexes;
}

}  // namespace drover::slurm_commands
