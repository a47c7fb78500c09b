// Which views apply to a workload, and why a chart is empty.

#include <algorithm>

#include "protocol/samples.h"
#include "telemetry/charts.h"
#include "telemetry/series_names.h"

namespace drover::telemetry {
namespace {

namespace topic = protocol::topic;
using Pods = std::vector<const ChartedPod*>;

bool is_of_gpus(const ChartPlan& plan) {
  return plan.origin == topic::gpu || plan.origin == topic::nvlink ||
         plan.origin == topic::profiling || plan.metrics[0].basis == Basis::gpus;
}

bool runs_server(const Charted& charted, std::string_view kind) {
  return std::ranges::any_of(
      charted.pods, [&](const auto& pod) { return pod.second.note(series::server_kind) == kind; });
}

/// Of the latest pod that has one. It names that pod, unless all say the same.
std::optional<std::string> note_among(const Pods& pods, std::string_view about) {
  const ChartedPod* latest = nullptr;
  for (const ChartedPod* pod : pods) {
    if (!pod->note(about).empty() && (latest == nullptr || pod->until >= latest->until)) {
      latest = pod;
    }
  }
  if (latest == nullptr) return std::nullopt;
  const std::string_view text = latest->note(about);
  const auto agrees = [&](const ChartedPod* pod) { return pod->note(about) == text; };
  if (std::ranges::all_of(pods, agrees)) return std::string(text);
  return formatted("Pod {}: {}", latest->name, text);
}

std::optional<std::string> note_for(const ChartPlan& plan, const Pods& pods) {
  if (plan.origin == origin::server) return note_among(pods, series::server_problem);
  if (auto own = note_among(pods, plan.origin)) return own;
  return is_of_gpus(plan) ? note_among(pods, topic::gpu) : std::nullopt;
}

std::string of_gateway(const Charted& charted, const ChartPlan& plan, bool was_read) {
  if (!charted.is_inference) return "It is no inference workload.";
  if (!charted.is_whole) return "The gateway counts for the whole workload, and not for its parts.";
  if (plan.metrics[0].series == series::first_token) return "No reply was streamed in this range.";
  if (was_read || plan.metrics[0].series == series::request_latency) {
    return "No request ended in this range.";
  }
  return "The gateway has no reading in this range.";
}

std::string of_server(const Charted& charted, const ChartPlan& plan, const Pods& pods,
                      bool was_read) {
  if (was_read) return "No request ended in this range.";
  const bool is_its_server = runs_server(charted, plan.view);
  for (const ViewPlan& view : all_views()) {
    if (!is_its_server && runs_server(charted, view.name)) {
      return formatted("Its server is {}.", view.title);
    }
  }
  if (auto problem = note_for(plan, pods)) return *problem;
  return is_its_server ? "Its server reported none of this in this range."
                       : "No model server has been recognised in it.";
}

std::string of_samples(const Charted& charted, const Pods& pods) {
  if (!std::ranges::all_of(pods, &ChartedPod::has_ended)) return "No sample of it has come yet.";
  const auto was_short = [&](const ChartedPod* pod) {
    return pod->until - pod->life().from <= charted.interval;
  };
  if (std::ranges::all_of(pods, was_short)) {
    return "It ended too soon for a sample; `drover efficiency` has its totals.";
  }
  return "No sample of this range is stored; `drover efficiency` has its totals.";
}

std::string why_empty(const Charted& charted, const ChartPlan& plan, const Pods& pods,
                      bool was_read) {
  const Metric& first = plan.metrics[0];
  if (is_of_gpus(plan) && !charted.has_gpus) return "It has no GPUs.";
  if (plan.origin == origin::server && !charted.is_inference) return "It is no inference workload.";
  if (first.formula != Formula::held) {
    if (!charted.store_problem.empty() && !was_read) {
      return "The store of metrics is in trouble; `drover status` tells an administrator more.";
    }
    if (plan.origin == origin::gateway) return of_gateway(charted, plan, was_read);
    if (charted.is_external) {
      return "It was submitted straight to Slurm, so it has no runner of Drover's to measure it.";
    }
  }
  if (charted.pods.empty()) return charted.has_ended ? "It never started." : "It has not started.";
  if (pods.empty()) return "Nothing of it ran in this range.";
  if (first.formula == Formula::held) {
    const bool is_limit = first.basis == Basis::cpu_limit || first.basis == Basis::memory_limit;
    return is_limit ? "It has no such limit." : "It asked for no amount.";
  }
  if (plan.origin == origin::server) return of_server(charted, plan, pods, was_read);
  if (auto note = note_for(plan, pods)) return *note;
  return was_read ? "Its samples lack the size of the node or of the card."
                  : of_samples(charted, pods);
}

}  // namespace

std::string_view ChartedPod::note(std::string_view topic) const {
  const auto found = notes.find(topic);
  return found == notes.end() ? std::string_view() : found->second;
}

std::vector<MetricView> views_of(const Charted& charted) {
  std::vector<MetricView> views;
  views.reserve(all_views().size());
  for (const ViewPlan& view : all_views()) {
    const std::string_view source = view.charts[0].origin;
    bool applies = true;
    if (source == topic::profiling) applies = charted.has_gpus;
    if (source == origin::gateway) applies = charted.is_inference && charted.is_whole;
    if (source == origin::server) applies = runs_server(charted, view.name);
    views.push_back({std::string(view.name), std::string(view.title), applies});
  }
  return views;
}

std::optional<std::string> explain(const Charted& charted, const ChartPlan& plan, Period range,
                                   bool is_available, bool was_read) {
  Pods pods;
  for (const auto& [source, pod] : charted.pods) {
    const bool is_concerned = !is_of_gpus(plan) || pod.held.gpus.count > 0;
    if (is_concerned && pod.placed_at <= range.until && pod.until >= range.from) {
      pods.push_back(&pod);
    }
  }
  if (!is_available) return why_empty(charted, plan, pods, was_read);
  return plan.metrics[0].formula == Formula::held ? std::nullopt : note_for(plan, pods);
}

}  // namespace drover::telemetry
