#include "engines/kubernetes/mirror.h"

#include <algorithm>

namespace drover::engines::kubernetes {

std::string Mirror::take_pod(const Value& pod, bool is_removed, TimePoint now) {
  SeenObject identity = read_identity(pod);
  if (identity.attempt.empty()) return {};
  Objects& objects = attempts_[identity.attempt];
  objects.any = identity;
  SeenPod& seen = objects.pods[identity.uid];
  const bool is_whole = pod.find("spec") != nullptr;
  if (is_whole || seen.uid.empty()) seen = read_seen_pod(pod);
  seen.is_gone = is_removed;
  if (is_removed && is_whole) seen.gone_at = now;
  attempt_by_uid_[identity.uid] = identity.attempt;
  return std::move(identity.attempt);
}

std::string Mirror::take_job(const Value& job, bool is_removed) {
  const SeenJob seen = read_seen_job(job);
  if (seen.attempt.empty()) return {};
  Objects& objects = attempts_[seen.attempt];
  objects.any = static_cast<const SeenObject&>(seen);
  if (!is_removed) {
    objects.jobs[seen.name] = seen;
  } else if (objects.jobs[seen.name].uid.empty() || objects.jobs[seen.name].uid == seen.uid) {
    objects.jobs.erase(seen.name);
  }
  return seen.attempt;
}

std::string Mirror::take_event(SeenEvent event, bool is_removed) {
  if (is_removed) {
    if (const auto key = event_keys_.extract(event.uid)) events_.erase(key.mapped());
    return {};
  }
  const auto attempt = attempt_by_uid_.find(event.subject_uid);
  const std::string key = formatted("{}/{}/{}", event.name_space, event.subject, event.uid);
  event_keys_[event.uid] = key;
  events_[key] = std::move(event);
  return attempt == attempt_by_uid_.end() ? "" : attempt->second;
}

void Mirror::take_node(const Value& node) {
  if (node.find("status") == nullptr) return;
  const std::string& name = value_at(node, "metadata.name").text;
  if (const auto silence = read_silence(node)) {
    silences_[name] = *silence;
  } else {
    silences_.erase(name);
  }
}

void Mirror::prune(const std::string& attempt) {
  const auto found = attempts_.find(attempt);
  if (found == attempts_.end()) return;
  std::erase_if(found->second.pods, [this](const auto& entry) {
    if (entry.second.is_gone) attempt_by_uid_.erase(entry.first);
    return entry.second.is_gone;
  });
  if (found->second.pods.empty() && found->second.jobs.empty()) attempts_.erase(found);
}

const Mirror::Objects& Mirror::of(const std::string& attempt) const {
  static const Objects none;
  const auto found = attempts_.find(attempt);
  return found == attempts_.end() ? none : found->second;
}

Events Mirror::events(const std::string& name_space, const std::string& prefix) const {
  const std::string lead = formatted("{}/{}", name_space, prefix);
  Events found;
  for (auto at = events_.lower_bound(lead); at != events_.end() && at->first.starts_with(lead);
       ++at) {
    found.push_back(&at->second);
  }
  std::ranges::sort(found, {}, &SeenEvent::order);
  return found;
}

std::optional<Silence> Mirror::silence_of(const std::string& node) const {
  const auto found = silences_.find(node);
  return found == silences_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace drover::engines::kubernetes
