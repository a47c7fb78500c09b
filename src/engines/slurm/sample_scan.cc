#include "engines/slurm/sample_scan.h"

#include <algorithm>
#include <tuple>

#include "engines/pod_samples.h"

namespace drover::engines::slurm {
namespace {

constexpr Duration longest_turn = 500ms;
constexpr std::size_t most_jobs_in_errand = 256;

/// Its owner can fill the files anew while they are read.
constexpr int most_last_errands = 32;

constexpr auto no_runner =
    "Only the first node of this job has a runner of Drover's, so the others are not measured.";

bool is_running(const Job& job) {
  return job.has_started && !job.is_external && job.step != Job::Step::ended;
}

auto account_of(const Job& job) {
  return std::tie(job.place.shared_dir, job.place.uid);
}

protocol::Sample without_figures(const protocol::Sample& like) {
  using namespace protocol::topic;
  protocol::Sample sample{.at = like.at, .span = like.span};
  for (const std::string_view topic : {cpu, memory, network, gpu, nvlink, profiling}) {
    sample.missing.emplace(topic, no_runner);
  }
  return sample;
}

void pass_on(const Desk& desk, Job& job, SampleFindings found) {
  job.cursors = std::move(found.cursors);
  const std::size_t nodes = std::max(job.asked.size(), job.latest ? job.latest->nodes.size() : 0);
  if (found.samples.size() == 1 && !found.samples[0].empty()) {
    found.samples.resize(std::max<std::size_t>(nodes, 1),
                         {without_figures(found.samples[0].back())});
  }
  for (std::size_t rank = 0; rank < std::min(found.samples.size(), nodes); ++rank) {
    if (found.samples[rank].empty()) continue;
    desk.sample_sink({job.place.key, job.restarts, rank, std::move(found.samples[rank])});
  }
}

SampleQuery query_for(const Job& job) {
  return {job.place.key, job.restarts, job.cursors};
}

}  // namespace

void SampleScan::go_on() {
  if (!desk_.sample_sink || (keys_.empty() && Clock::now() < due_)) return;
  if (keys_.empty()) {
    due_ = Clock::now() + desk_.config.metrics.interval;
    std::vector<const Job*> running;
    for (const auto& [key, job] : desk_.jobs) {
      if (is_running(job)) running.push_back(&job);
    }
    std::ranges::sort(running, {}, [](const Job* job) { return account_of(*job); });
    keys_.reserve(running.size());
    for (const Job* job : running) keys_.push_back(job->place.key);
  }
  for (const auto deadline = Clock::now() + longest_turn;
       !keys_.empty() && Clock::now() < deadline;) {
    std::vector<Job*> jobs;
    std::vector<SampleQuery> queries;
    for (; !keys_.empty() && jobs.size() < most_jobs_in_errand; keys_.pop_back()) {
      const auto entry = desk_.jobs.find(keys_.back());
      if (entry == desk_.jobs.end() || !is_running(entry->second)) continue;
      if (!jobs.empty() && account_of(*jobs[0]) != account_of(entry->second)) break;
      jobs.push_back(&entry->second);
      queries.push_back(query_for(entry->second));
    }
    if (jobs.empty()) break;
    auto found = desk_.files.read_samples(jobs[0]->place, queries);
    if (!found || found->empty()) continue;
    for (std::size_t i = jobs.size(); i-- > 0;) {
      if (i < found->size()) {
        pass_on(desk_, *jobs[i], std::move((*found)[i]));
      } else {
        keys_.push_back(jobs[i]->place.key);
      }
    }
  }
}

void drain_samples(Desk& desk, Job& job) {
  bool has_more = desk.sample_sink && !job.is_external;
  for (int errands = 0; has_more && errands < most_last_errands; ++errands) {
    auto found = desk.files.read_samples(job.place, {query_for(job)});
    if (!found || found->empty()) break;
    has_more = found->front().has_more;
    pass_on(desk, job, std::move(found->front()));
  }
  job.cursors.clear();
}

}  // namespace drover::engines::slurm
