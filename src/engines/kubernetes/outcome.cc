#include "engines/kubernetes/outcome.h"

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "engines/pod_launch.h"
#include "protocol/kubernetes.h"
#include "protocol/termination_message.h"

namespace drover::engines::kubernetes {
namespace {

using protocol::Cause;

/// A workload can forge its runner's word that it failed to launch. So that is free only if
/// Kubernetes' own times, which are whole seconds, show next to nothing.
constexpr Duration longest_claimed_launch = 2s;

/// Of the time for which an attempt's other pods ran on after a node was lost.
constexpr Duration longest_forgiven = 10min;

constexpr std::size_t longest_last_words = 600;

/// Of a container's time, if its totals are to stand for the whole.
constexpr double least_measured = 0.75;

bool is_drovers(const SeenContainer& container) {
  using namespace protocol::kubernetes;
  return container.name == install_container || container.name == setup_container ||
         container.name == sources_container;
}

std::optional<protocol::Exit> exit_in(const ContainerEnd& end) {
  auto exit = protocol::kubernetes::exit_in_termination_message(end.message);
  if (exit) exit->message = printable(exit->message.substr(0, longest_last_words));
  return exit;
}

std::string last_words_of(const ContainerEnd& end) {
  if (const auto exit = exit_in(end)) return exit->message;
  const std::string_view text = trim(end.message);
  return printable(text.substr(text.size() - std::min(text.size(), longest_last_words)));
}

/// Whether somebody had asked for its end by then.
bool was_told_to_end(const SeenPod& pod, TimePoint by) {
  if (pod.disruption) return pod.disruption->since <= by;
  return pod.is_cut_short || !pod.reason.empty() || (pod.deleted_at && *pod.deleted_at <= by);
}

std::string failed_probe_in(const Events& events) {
  std::string detail;
  std::string verdict;
  for (const SeenEvent* event : events) {
    if (event->reason == "Unhealthy" && !event->message.starts_with("Readiness")) {
      detail = printable(trim(event->message).substr(0, longest_last_words));
    }
    for (const char* probe : {"liveness", "startup"}) {
      if (event->reason == "Killing" &&
          event->message.starts_with(formatted("Container {} failed {}", main_container, probe))) {
        verdict = formatted("It failed its {} probe", probe);
      }
    }
  }
  return verdict.empty() || detail.empty() ? verdict : formatted("{} ({})", verdict, detail);
}

Observation in_runners_words(protocol::Exit exit, TimePoint started_at, bool is_held) {
  protocol::State state{.claim = protocol::Claim{.started_at = started_at}};
  if (is_held) {
    state.progress = protocol::Progress{.failure = std::move(exit)};
  } else {
    state.exit = std::move(exit);
  }
  return observation_of(state);
}

/// For a main container that ran.
void explain_command(const SeenPod& pod, const SeenContainer& main, const ContainerEnd& end,
                     const Events& events, PodEnding& ending) {
  const std::optional<protocol::Exit> claimed = exit_in(end);
  protocol::Exit exit = claimed.value_or(protocol::Exit{.signal = end.exit_code - 128});
  exit.exit_code = end.exit_code;
  if (exit.signal <= 0 || exit.signal >= NSIG || 128 + exit.signal != end.exit_code)
    exit.signal = 0;
  exit.out_of_memory = exit.out_of_memory || end.reason == "OOMKilled";

  const bool may_be_stopped =
      !claimed || exit.cause == Cause::Stopped || exit.cause == Cause::Terminated;
  std::string failed_probe;
  if (may_be_stopped && was_told_to_end(pod, ending.finished_at)) {
    exit.cause = Cause::Stopped;
  } else if (may_be_stopped) {
    // The event may be late, or have been dropped.
    failed_probe = failed_probe_in(events);
    if (failed_probe.empty() && claimed && main.can_fail_probe) failed_probe = "It failed a probe";
    exit.cause = claimed && failed_probe.empty() ? Cause::Terminated : Cause::Exited;
  }
  Observation seen = in_runners_words(exit, ending.finished_at, false);
  if (!failed_probe.empty() && seen.reason != Reason::OutOfMemory) {
    seen.reason = Reason::Unhealthy;
    seen.message = formatted("{}. {}", failed_probe, seen.message);
  }
  ending.command_ended_at = std::clamp(exit.command_ended_at.value_or(exit.finished_at),
                                       ending.finished_at - 2s, ending.finished_at + 999ms);
  if (!claimed) ending.command_ended_at.reset();
  if (!seen.used.empty()) ending.used = seen.used[0];
  if (claimed) ending.results = std::move(seen.results);
  ending.warning = std::move(seen.warning);
  ending.exit_code = seen.exit_code;
  ending.signal = seen.signal;
  ending.reason = seen.reason;
  ending.message = std::move(seen.message);
  ending.did_work =
      seen.reason != Reason::LaunchFailure ||
      ending.finished_at - ending.started_at.value_or(ending.finished_at) > longest_claimed_launch;
}

/// For an init container that failed, or any container that its runtime could not start.
void explain_launch(const SeenContainer& container, const ContainerEnd& end, PodEnding& ending) {
  const std::string words = last_words_of(end);
  std::string cause;
  if (!end.started_at) {
    cause = formatted("the container {} cannot be run: {}", quote(container.name), words);
    const bool is_missing = words.find("not found") != std::string::npos ||
                            words.find("no such file") != std::string::npos;
    ending.exit_code = is_missing ? 127 : 126;
  } else if (!is_drovers(container)) {
    cause = formatted(
        "the init container {} exited with code {}; `drover logs --container {}` has "
        "its output",
        quote(container.name), end.exit_code, container.name);
    ending.exit_code = end.exit_code;
  } else if (container.name != protocol::kubernetes::install_container && !words.empty()) {
    cause = words;
  } else {
    cause = formatted("Drover's container {} exited with code {}{}", container.name, end.exit_code,
                      words.empty() ? "" : ": " + words);
  }
  const bool lacked_memory = end.reason == "OOMKilled";
  ending.reason = lacked_memory ? Reason::OutOfMemory : Reason::LaunchFailure;
  ending.message = "It did not start: " + cause;
  ending.did_work =
      ending.started_at && ending.finished_at - *ending.started_at > longest_free_launch;
}

/// The kubelet makes up such an end for a container that it has lost, or never made.
bool is_made_up(const ContainerEnd& end) {
  return end.reason == "ContainerStatusUnknown" || end.reason == "Unknown";
}

}  // namespace

std::optional<TimePoint> end_of_work(const SeenPod& pod) {
  std::optional<TimePoint> last;
  for (const SeenContainer& container : pod.containers) {
    if (is_drovers(container) || !container.started_at()) continue;
    if (!container.end) return std::nullopt;
    last = std::max(last, container.end->finished_at);
  }
  return last;
}

std::optional<TimePoint> start_of_work(const SeenPod& pod) {
  std::optional<TimePoint> first;
  for (const SeenContainer& container : pod.containers) {
    const auto start = is_drovers(container) ? std::nullopt : container.started_at();
    if (start) first = std::min(*start, first.value_or(*start));
  }
  return first;
}

SeenPod as_instance(SeenPod pod, int restarts) {
  for (SeenContainer& each : pod.containers) {
    const bool is_main = each.name == main_container;
    const int wanted = is_main ? restarts : each.restarts;
    const bool is_between = !each.running_since && !each.end;
    if (each.sort == SeenContainer::Sort::sidecar || (each.restarts == wanted && !is_between))
      continue;
    std::optional<ContainerEnd> end;
    if (each.restarts == wanted + (is_between ? 0 : 1)) {
      end = each.previous;
    } else if (each.restarts > wanted) {
      const ContainerEnd later = each.previous.value_or(ContainerEnd{});
      end = ContainerEnd{.finished_at = later.started_at, .reason = "Unknown"};
    }
    each.end = std::move(end);
    each.running_since.reset();
  }
  if (restarts > 0) {
    std::erase_if(pod.containers, [](const auto& each) { return each.name != main_container; });
  }
  return pod;
}

std::optional<PodEnding> ending_of_pod(const SeenPod& pod, const Events& events,
                                       const SeatedPod& known, TimePoint last_heard) {
  const auto last = std::ranges::find_if(pod.containers, [](const SeenContainer& each) {
    return each.end && (each.name == main_container ||
                        (each.sort == SeenContainer::Sort::init && each.end->exit_code != 0));
  });
  if (last == pod.containers.end() && !pod.is_over()) return std::nullopt;
  const ContainerEnd end =
      last == pod.containers.end() || !last->end ? ContainerEnd{.reason = "Unknown"} : *last->end;
  PodEnding ending{.started_at = known.started_at ? known.started_at : start_of_work(pod),
                   .finished_at = end.finished_at.value_or(pod.gone_at.value_or(last_heard)),
                   .reason = Reason::Cancelled};
  // The wait for a container that never began is no work. But a kubelet may forget one that did.
  const SeenContainer* main = pod.container(main_container);
  if (!end.started_at && !known.has_main_run && (main == nullptr || !main->previous)) {
    ending.finished_at = end_of_work(pod).value_or(ending.finished_at);
  }
  ending.finished_at = std::max(ending.finished_at, ending.started_at.value_or(TimePoint()));
  ending.did_work = ending.started_at.has_value();

  if (is_made_up(end)) {
    if (pod.is_gone || was_told_to_end(pod, TimePoint::max())) return ending;
    // A kubelet dates the loss by its own return.
    if (end.started_at) {
      ending.finished_at = std::max(std::min(ending.finished_at, last_heard), *end.started_at);
    }
    ending.reason = Reason::NodeFailure;
    ending.message = formatted("Node {} does not know how its container ended", pod.node);
  } else if (last->name == main_container && end.started_at) {
    explain_command(pod, *last, end, events, ending);
  } else if (!was_told_to_end(pod, ending.finished_at)) {
    explain_launch(*last, end, ending);
  }
  return ending;
}

std::optional<Upset> upset_of_pod(const SeenPod& pod, bool preemptible, TimePoint last_heard) {
  if (const auto& disruption = pod.disruption) {
    const std::string words =
        printable(disruption->message.empty() ? disruption->reason : disruption->message);
    const bool is_preempted = disruption->reason == "PreemptionByScheduler";
    return Upset{is_preempted || preemptible ? Reason::Preempted : Reason::Evicted,
                 formatted("Kubernetes {} pod {} ({})", is_preempted ? "preempted" : "evicted",
                           pod.name, words),
                 disruption->since};
  }
  const std::string words = printable(trim(pod.message));
  if (pod.reason == "Evicted") {
    return Upset{Reason::Evicted, formatted("Kubernetes evicted pod {} ({})", pod.name, words),
                 last_heard};
  }
  if (pod.reason == "DeadlineExceeded") {
    return Upset{Reason::TimeLimit, formatted("Pod {} passed its activeDeadlineSeconds", pod.name),
                 last_heard};
  }
  if (pod.phase == "Failed" && !pod.reason.empty()) {
    return Upset{Reason::NodeFailure,
                 formatted("Node {} gave up pod {} as {} ({})", pod.node, pod.name,
                           printable(pod.reason), words),
                 last_heard};
  }
  if (!pod.deleted_at && !pod.is_gone) return std::nullopt;
  return Upset{Reason::Evicted, formatted("Somebody deleted pod {}", pod.name),
               pod.deleted_at.value_or(last_heard)};
}

Observation as_held(const protocol::Progress& progress, TimePoint started_at) {
  protocol::Exit failure = progress.failure.value_or(protocol::Exit{});
  failure.message = printable(failure.message.substr(0, longest_last_words));
  Observation seen = in_runners_words(std::move(failure), started_at, true);
  seen.until = progress.until;
  const bool is_failure = seen.reason == Reason::NonZeroExit ||
                          seen.reason == Reason::OutOfMemory ||
                          seen.reason == Reason::LaunchFailure;
  return is_failure ? seen : Observation{.started_at = started_at};
}

Observation as_exit(const PodEnding& ending) {
  return {.kind = Observation::Kind::exited,
          .message = ending.message,
          .started_at = ending.started_at,
          .restarts = ending.restarts,
          .finished_at = ending.finished_at,
          .exit_code = ending.exit_code,
          .reason = ending.reason,
          .lost_output = ending.lost_output,
          .signal = ending.signal,
          .command_ended_at = ending.command_ended_at,
          .did_work = ending.did_work,
          .used = {ending.used},
          .results = ending.results.value_or(RunResults()),
          .warning = ending.warning};
}

std::optional<Consumption> totals_from_stream(const SeenPod& pod, const PodEnding& ending,
                                              const Consumption& heard) {
  const SeenContainer* main = pod.container(main_container);
  const auto start = main != nullptr && main->started_at() ? main->started_at() : ending.started_at;
  const std::chrono::duration<double> length = ending.finished_at - start.value_or(TimePoint());
  if (!(heard.seconds >= least_measured * length.count())) return std::nullopt;
  const Observation seen = in_runners_words({.used = heard}, ending.finished_at, false);
  return seen.used.empty() ? std::nullopt : seen.used[0];
}

void blame_upset(const Upset& upset, Observation& exit) {
  const bool was_own_end = exit.reason != Reason::Cancelled;
  if (!exit.reason || (upset.reason == Reason::Cancelled && was_own_end)) return;
  exit.reason = upset.reason;
  for (PodFate& pod : exit.pods) pod.failed_first = false;
  const bool was_bad_luck =
      upset.reason == Reason::NodeFailure || upset.reason == Reason::Preempted;
  if (was_bad_luck && !exit.started_at) exit.reason = Reason::Requeued;

  const bool never_ran = exit.reason == Reason::Requeued || exit.reason == Reason::LaunchFailure;
  if (was_own_end || never_ran || exit.reason == Reason::NodeFailure) {
    exit.exit_code.reset();
    exit.signal.reset();
    exit.message.clear();
  }
  const bool has_both = !upset.message.empty() && !exit.message.empty();
  exit.message = formatted("{}{}{}", upset.message, has_both ? ". " : "", exit.message);
  if (!exit.started_at) return;
  if (never_ran) exit.did_work = exit.finished_at - *exit.started_at > longest_free_launch;
  if (exit.reason == Reason::NodeFailure) {
    const TimePoint heard = std::max(upset.at, exit.finished_at - longest_forgiven);
    exit.finished_at = std::max(std::min(heard, exit.finished_at), *exit.started_at);
  }
}

}  // namespace drover::engines::kubernetes
