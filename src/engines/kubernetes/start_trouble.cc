#include "engines/kubernetes/start_trouble.h"

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/objects/refusals.h"
#include "protocol/kubernetes.h"
#include "protocol/pull_failure.h"

namespace drover::engines::kubernetes {
namespace {

bool has_any(std::string_view text, std::string_view phrases) {
  return std::ranges::any_of(split(phrases, '|'), [&](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

std::string latest(const Events& events, std::string_view reason, std::string_view holding = "") {
  std::string message;
  for (const SeenEvent* event : events) {
    if (event->reason == reason && has_any(event->message, holding)) message = event->message;
  }
  return message;
}

Holdup holdup_of_pull(const SeenContainer& container, const Events& events,
                      const RegistryUsers& users) {
  // Before Kubernetes 1.32, only the event has the cause once the kubelet backs off.
  std::string errors = container.waiting_message;
  if (container.waits_for == "ImagePullBackOff" && !has_any(errors, "ErrImagePull")) {
    errors = latest(events, "Failed", formatted("Failed to pull image \"{}\"", container.image));
  }
  if (errors.empty()) return {"Waiting to pull " + printable(container.image) + " again"};
  const std::string registry = protocol::name_of_pulled(container.image).registry;
  const auto user = users.find(registry);
  const protocol::Login login{registry, user == users.end() ? "" : user->second};
  const Error error = protocol::explain_pull_failure({container.image, errors, registry,
                                                      user == users.end() ? nullptr : &login})
                          .value();
  if (protocol::may_pass(container.image, errors)) {
    return {"Kubernetes keeps trying, but " + error.message};
  }
  std::string hint = error.hint;
  if (container.name == protocol::kubernetes::install_container) {
    hint = "an administrator can name another as the pool's helperImage";
  } else if (error.code == ErrorCode::Unavailable) {
    hint = "check its name, and that the cluster's nodes can reach and trust that registry";
  }
  return {formatted("{}; {}", error.message, hint), true};
}

std::optional<Holdup> holdup_of_container(const SeenContainer& container, const Events& events,
                                          const RegistryUsers& users) {
  const std::string& reason = container.waits_for;
  if (is_among(reason, "ErrImagePull ImagePullBackOff RegistryUnavailable")) {
    return holdup_of_pull(container, events, users);
  }
  if (reason == "ErrImageNeverPull") {
    return Holdup{
        formatted("its node does not have {}, and imagePull is never", printable(container.image)),
        true};
  }
  if (!is_among(reason, "InvalidImageName CreateContainerConfigError CreateContainerError")) {
    return std::nullopt;
  }
  return Holdup{formatted("Kubernetes cannot make the container {}: {}", quote(container.name),
                          printable(container.waiting_message)),
                !has_any(container.waiting_message,
                         "timed out|deadline exceeded|failed to sync|is reserved for|Unavailable")};
}

/// Drover's own objects are made before the pods, so a kubelet that misses one is only behind.
bool names_missing_object(std::string_view message) {
  return has_any(message, "references non-existent") ||
         (has_any(message, "secret \"|configmap \"|persistentvolumeclaim \"") &&
          has_any(message, "\" not found") &&
          !has_any(message, "secret \"drover-|configmap \"drover-|claim \"drover-|kube-root-ca"));
}

/// `words` are the scheduler's.
std::string with_advice_on_claims(std::string words) {
  const bool is_unbound = has_any(words, "unbound immediate PersistentVolumeClaims");
  if (!is_unbound && !names_missing_object(words)) return words;
  if (!words.ends_with('.')) words += '.';
  return words + (is_unbound
                      ? " In its namespace, `kubectl describe pvc` says why no volume is bound"
                      : " Make that claim in its namespace, or correct the name, and resume it");
}

std::string progress_of(const SeenPod& pod, const Events& events) {
  for (const SeenContainer& each : pod.containers) {
    if (each.sort != SeenContainer::Sort::init || !each.running_since) continue;
    if (each.name == protocol::kubernetes::install_container) return "Starting on " + pod.node;
    if (each.name == protocol::kubernetes::setup_container ||
        each.name == protocol::kubernetes::sources_container) {
      return "Setting up on " + pod.node;
    }
    return "Running the init container " + each.name;
  }
  std::string message = "Starting on " + pod.node;
  for (const SeenEvent* event : events) {
    if (event->reason == "Pulling" || event->is_warning) message = printable(event->message);
    if (is_among(event->reason, "Pulled Created FailedScheduling")) {
      message = "Starting on " + pod.node;
    }
  }
  return message;
}

}  // namespace

Holdup holdup_of_pod(const SeenPod& pod, const Events& events, const RegistryUsers& users) {
  if (pod.node.empty() && !pod.unschedulable) return {"It waits for Kubernetes' scheduler"};
  if (pod.node.empty()) {
    // Of a missing claim, the scheduler's preemption adds a bare "not found" of its own.
    const std::string& whole = pod.unschedulable->message;
    const std::string words = whole.substr(0, whole.find(". not found"));
    return {"Kubernetes has no node for it: " + with_advice_on_claims(printable(words)),
            names_missing_object(words)};
  }
  std::optional<Holdup> passing;
  for (const SeenContainer& container : pod.containers) {
    std::optional<Holdup> holdup = holdup_of_container(container, events, users);
    if (holdup && holdup->is_final) return std::move(*holdup);
    if (!passing) passing = std::move(holdup);
  }
  const bool has_volumes = std::ranges::any_of(
      pod.containers, [](const SeenContainer& each) { return each.started_at().has_value(); });
  if (const std::string words = latest(events, "FailedMount");
      !has_volumes && names_missing_object(words)) {
    return {printable(words), true};
  }
  return passing.value_or(Holdup{progress_of(pod, events)});
}

Holdup holdup_of_creation(const Events& events) {
  std::string words;
  for (const SeenEvent* event : events) {
    if (event->subject_kind == "Pod") continue;
    if (event->reason == "FailedCreate") words = event->message;
  }
  if (words.empty()) return {"It waits for Kubernetes to make its pods"};
  constexpr std::string_view lead = "Error creating: ";
  if (words.starts_with(lead)) words.erase(0, lead.size());
  // A new namespace gets its account, and a new quota its count, a moment later.
  return {"Kubernetes will not make its pod: " + printable(words),
          has_any(words, "is forbidden|is invalid|denied the request") &&
              !fits_quota_later({.message = words}) &&
              !has_any(words, "serviceaccount \"default\" not found|status unknown for quota")};
}

bool is_worth_telling(const SeenEvent& event) {
  if (event.subject_kind != "Pod") return event.reason == "FailedCreate";
  if (event.reason == "Pulled") return !has_any(event.message, "already present");
  if (event.reason == "Killing") return !event.message.starts_with("Stopping container");
  return !is_among(event.reason, "Created Started DeadlineExceeded");
}

}  // namespace drover::engines::kubernetes
