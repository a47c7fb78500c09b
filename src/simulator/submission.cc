#include "simulator/submission.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"
#include "model/queue_rules.h"
#include "simulator/machines.h"

namespace drover::simulator {
namespace {

bool matches(const std::vector<std::string>& names, const std::string& name) {
  return names.empty() || std::ranges::count(names, name) > 0;
}

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t most_shown = 8;
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < most_shown) shown.push_back(printable(name));
  }
  return join(shown, ", ") +
         (names.size() > most_shown ? formatted(" and {} more", names.size() - most_shown) : "");
}

}  // namespace

Submission::Submission(const Setup& setup, const std::vector<PoolSize>& pools, TraceFormat format,
                       Resource resource)
    : setup_(setup),
      project_by_(
          setup.project_by.value_or(format == TraceFormat::swf ? Grouping::none : Grouping::group)),
      resource_(resource),
      rule_was_used_(setup.rules.size()) {
  for (const PoolSize& pool : pools) {
    const std::int64_t cpus = pool.cpus.value_or(Milli{}).count / 1000;
    node_size_ = std::max(node_size_, resource == Resource::gpus ? pool.gpus : cpus);
    counts_memory_ = counts_memory_ || pool.memory;
  }
}

/// Into the fewest equal pods of which each fits a node.
void Submission::split_over_nodes(WorkloadSpec& spec) const {
  std::optional<Milli>& amount =
      resource_ == Resource::gpus ? spec.resources.gpus : spec.resources.cpus;
  const std::int64_t total = amount.value_or(Milli{}).count / 1000;
  if (total <= node_size_ || node_size_ == 0) return;
  std::int64_t each = node_size_;
  while (total % each != 0) --each;
  const std::int64_t pods = total / each;
  if (pods > limits::nodes) return;
  spec.distributed = {.nodes = static_cast<int>(pods)};
  amount = whole(each);
  if (auto& cpus = spec.resources.cpus; cpus && resource_ == Resource::gpus) {
    cpus->count = (cpus->count + pods - 1) / pods;
  }
  if (auto& memory = spec.resources.memory) memory->count /= pods;
}

WorkloadSpec Submission::spec_of(const TraceJob& job) {
  WorkloadSpec spec{.type = job.type,
                    .resources = job.resources,
                    .time_limit = job.time_limit,
                    .priority = job.priority,
                    .preemptible = job.preemptible,
                    .queue = job.queue};
  if (project_by_ != Grouping::none) {
    spec.project = project_by_ == Grouping::user ? job.user : job.group;
  }
  if (spec.project.empty()) spec.project = default_name;
  projects_.insert(spec.project);
  if (job.pods > 1) spec.distributed = {.nodes = job.pods};
  if (!job.pods) split_over_nodes(spec);
  apply_rules(spec, job.user);

  const Config& config = setup_.config;
  if (std::ranges::count(config.queues, spec.queue, &QueueConfig::name) == 0) {
    if (!spec.queue.empty()) unknown_queues_.insert(spec.queue);
    spec.queue = config.queues[0].name;
  }
  for (const auto& license : job.resources.licenses) {
    if (config.licenses.contains(license.first)) continue;
    unknown_licenses_.insert(license.first);
    spec.resources.licenses.erase(license.first);
  }
  return spec;
}

void Submission::apply_rules(WorkloadSpec& spec, const std::string& user) {
  for (std::size_t i = 0; i < setup_.rules.size(); ++i) {
    const JobRule& rule = setup_.rules[i];
    if (!matches(rule.projects, spec.project) || !matches(rule.users, user) ||
        !matches(rule.queues, spec.queue)) {
      continue;
    }
    rule_was_used_[i] = true;
    if (rule.priority) spec.priority = rule.priority;
    if (rule.preemptible) spec.preemptible = rule.preemptible;
  }
}

Passage Submission::submit(const TraceJob& job, std::int64_t id) {
  WorkloadSpec spec = spec_of(job);
  Result<Terms> terms = apply_queue_rules(spec, job.user, setup_.config, setup_.organization);
  const Resources each = spec.resources.counted();
  Passage passage{.name = job.id,
                  .job = {.id = id,
                          .project = std::move(spec.project),
                          .user = job.user,
                          .queue = std::move(spec.queue),
                          .request = {.gpus = spec.resources.slice(),
                                      .cpus = each.cpus,
                                      .memory = counts_memory_ ? each.memory : Bytes{},
                                      .exclusive = spec.resources.exclusive,
                                      .pods = spec.pod_count(),
                                      .licenses = std::move(spec.resources.licenses)},
                          .time_limit = spec.time_limit,
                          .since = job.submitted},
                  .work = std::min(job.run_time, spec.time_limit.value_or(job.run_time))};
  passage.amount = {amount_in(each, resource_).count * passage.job.request.pods};
  passage.is_cut = passage.work < job.run_time;
  if (terms) {
    passage.job.priority = terms->priority;
    passage.job.preemptible = terms->preemptible;
    passage.job.request.pools = std::move(terms->pools);
  } else {
    passage.fate = Fate::refused;
    if (!first_refusal_) {
      first_refusal_ = formatted("the first job to be refused is {}: {}", printable(job.id),
                                 terms.error().message);
    }
  }
  return passage;
}

std::vector<std::string> Submission::warnings() const {
  std::vector<std::string> warnings;
  const auto add = [&](std::string_view text, const std::set<std::string>& names) {
    if (!names.empty()) warnings.push_back(formatted("{}: {}", text, some_of(names)));
  };
  if (first_refusal_) warnings.push_back(*first_refusal_);
  if (const auto& queues = setup_.config.queues; queues.size() > 1) {
    add(formatted("these queues are not configured, so their jobs go to {}", queues[0].name),
        unknown_queues_);
  }
  add("these licences are not configured, so no job waits for them", unknown_licenses_);

  std::set<std::string> unlisted = projects_;
  std::set<std::string> idle;
  for (const Project& project : setup_.organization.projects) {
    if (project.name == default_name) continue;
    if (unlisted.erase(project.name) == 0) idle.insert(project.name);
  }
  if (unlisted.size() < projects_.size()) {
    unlisted.erase(std::string(default_name));
    add("these projects are not listed, so they have no quota and no limit", unlisted);
  }
  add("these projects have no jobs", idle);
  for (std::size_t i = 0; i < rule_was_used_.size(); ++i) {
    if (!rule_was_used_[i]) warnings.push_back(formatted("jobs[{}] matches no job", i));
  }
  return warnings;
}

}  // namespace drover::simulator
