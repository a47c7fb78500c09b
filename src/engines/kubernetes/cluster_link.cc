#include "engines/kubernetes/cluster_link.h"

#include <algorithm>

#include "base/log.h"
#include "os/machine.h"

namespace drover::engines::kubernetes {
namespace {

/// A dropped connection is not worth an event for every workload.
constexpr Duration unmentioned_outage = 3s;

/// A stream of samples takes five, and they may have a quarter of all.
constexpr std::int64_t descriptors_for_stream = 20;
constexpr std::int64_t most_streams = 4000;

/// Events only explain, so work goes on without them.
constexpr std::string_view events = "events";

bool may_concern_drover(const Value& event) {
  const Value& subject = value_at(event, "involvedObject.name");
  return (subject.text.empty() ? value_at(event, "metadata.name") : subject)
      .text.starts_with("drover-");
}

}  // namespace

ClusterLink::ClusterLink(os::EventLoop& loop, const Home& home, const kube::Source& source,
                         Cluster cluster, Listeners listeners)
    : on_change_(std::move(listeners.on_change)),
      is_stray_(std::move(listeners.is_stray)),
      desk_{.home = home,
            .source = source,
            .access = std::make_shared<Access>(std::move(cluster)),
            .post =
                [&loop, life = std::weak_ptr(life_)](std::function<void()> task) {
                  loop.post([life, task = std::move(task)] {
                    if (!life.expired()) task();
                  });
                },
            .report = std::move(listeners.on_pod),
            .sample_sink = std::move(listeners.on_samples),
            .most_streams =
                std::min(os::raise_descriptor_limit() / descriptors_for_stream, most_streams)} {
  watch("v1", "nodes", "", &ClusterLink::take_node);
  watch("v1", "pods", "", &ClusterLink::take_pod);
  watch("batch/v1", "jobs", std::string(label::attempt), &ClusterLink::take_job);
  watch("v1", std::string(events), "", &ClusterLink::take_event);
}

ClusterLink::~ClusterLink() {
  desk_.client()->shut_down();
}

void ClusterLink::watch(std::string_view api_version, const std::string& resource,
                        std::string labels, Taker take) {
  const auto taking = [this, take](bool is_removed) {
    return [this, take, is_removed](Value object) {
      if (take == &ClusterLink::take_event && !may_concern_drover(object)) return;
      desk_.post([this, take, is_removed, object = std::move(object)] {
        (this->*take)(object, is_removed);
      });
    };
  };
  watches_.push_back(std::make_unique<kube::Watch>(
      *desk_.client(), kube::path_of(api_version, resource), kube::Selection{std::move(labels)},
      kube::WatchHandlers{
          .on_change = taking(false),
          .on_removal = taking(true),
          .on_synced = [this,
                        resource] { desk_.post([this, resource] { note_synced(resource); }); },
          .on_trouble =
              [this, resource](Error error) {
                desk_.post(
                    [this, resource, error = std::move(error)] { note_trouble(resource, error); });
              }}));
}

void ClusterLink::configure(std::vector<PoolConfig> pools, Duration setup_time) {
  desk_.pools = std::move(pools);
  desk_.setup_time = setup_time;
}

Attempt& ClusterLink::take_up(KnownPod known, bool is_recovered) {
  std::shared_ptr<Attempt>& attempt = attempts_[name_of_attempt(known.key)];
  if (attempt) attempt->abandon();
  attempt = std::make_shared<Attempt>(desk_, std::move(known), is_recovered);
  attempt->review_soon();
  return *attempt;
}

Attempt* ClusterLink::find(const std::string& key) const {
  const auto found = attempts_.find(name_of_attempt(key));
  return found == attempts_.end() ? nullptr : found->second.get();
}

std::vector<std::string> ClusterLink::keys() const {
  std::vector<std::string> all;
  all.reserve(attempts_.size());
  for (const auto& [name, attempt] : attempts_) all.push_back(attempt->key());
  return all;
}

void ClusterLink::remove(const std::string& key) {
  const auto entry = attempts_.extract(name_of_attempt(key));
  if (!entry) return;
  entry.mapped()->abandon();
  desk_.mirror.prune(entry.key());
  if (entry.mapped()->is_busy()) return leaving_.push_back(entry.mapped());
  sweeper_.discard(entry.key(), entry.mapped()->name_space(), key);
}

void ClusterLink::discard(const AttemptNotes& notes) {
  sweeper_.discard(name_of_attempt(notes.key), notes.namespace_, notes.key);
}

bool ClusterLink::has(const std::string& name) const {
  return attempts_.contains(name) || std::ranges::any_of(leaving_, [&](const auto& attempt) {
           return name_of_attempt(attempt->key()) == name;
         });
}

void ClusterLink::tick() {
  if (!desk_.in_touch_since && Clock::now() - stale_since_ > unmentioned_outage) {
    const auto trouble =
        std::ranges::find_if(troubles_, [](const auto& each) { return each.first != events; });
    if (trouble != troubles_.end() && desk_.outage.empty()) {
      desk_.outage = "Kubernetes does not answer: " + trouble->second;
      log_warning(desk_.outage);
      for (const auto& [name, attempt] : attempts_) attempt->review_soon();
    }
  }
  for (const auto& [name, attempt] : attempts_) {
    if (attempt->is_due()) attempt->review();
  }
  if (desk_.in_touch_since) sweep();
}

void ClusterLink::sweep() {
  std::erase_if(leaving_, [this](const std::shared_ptr<Attempt>& attempt) {
    if (attempt->is_busy()) return false;
    sweeper_.discard(name_of_attempt(attempt->key()), attempt->name_space(), attempt->key());
    return true;
  });
  for (const auto& [name, objects] : desk_.mirror.all()) {
    if (is_stray_(name)) sweeper_.discard(name, objects.any.name_space, "");
  }
  if (sweeper_.is_idle()) return;
  std::set<std::string> in_use;
  for (const auto& [name, attempt] : attempts_) in_use.insert(attempt->name_space());
  sweeper_.work(in_use);
}

void ClusterLink::take_node(const Value& node, bool is_removed) {
  const std::string& name = value_at(node, "metadata.name").text;
  const bool was_silent = desk_.mirror.silence_of(name).has_value();
  desk_.mirror.take_node(node);
  if (desk_.survey.take_node(node, is_removed)) on_change_();
  if (!is_removed && was_silent == desk_.mirror.silence_of(name).has_value()) return;
  for (const auto& [each, attempt] : attempts_) attempt->review_soon();
}

void ClusterLink::take_pod(const Value& pod, bool is_removed) {
  if (desk_.survey.take_pod(pod, is_removed)) on_change_();
  const SeenObject identity = read_identity(pod);
  if (!is_own(identity)) return;
  if (identity.attempt.empty()) return sweeper_.take_visitor(read_seen_pod(pod), is_removed);
  note_change(desk_.mirror.take_pod(pod, is_removed, now()));
}

void ClusterLink::take_job(const Value& job, bool is_removed) {
  if (is_own(read_identity(job))) note_change(desk_.mirror.take_job(job, is_removed));
}

void ClusterLink::take_event(const Value& event, bool is_removed) {
  note_change(desk_.mirror.take_event(read_seen_event(event), is_removed));
}

/// Anybody can copy its labels into another namespace.
bool ClusterLink::is_own(const SeenObject& object) const {
  const auto attempt = attempts_.find(object.attempt);
  return object.server == desk_.access->cluster.maker.server &&
         (attempt == attempts_.end() || attempt->second->name_space() == object.name_space);
}

void ClusterLink::note_change(const std::string& attempt) {
  const auto found = attempts_.find(attempt);
  if (found == attempts_.end()) return desk_.mirror.prune(attempt);
  found->second->review_soon();
}

void ClusterLink::note_synced(const std::string& resource) {
  stale_.erase(resource);
  troubles_.erase(resource);
  if (!stale_.empty() || desk_.in_touch_since) return;
  if (!desk_.outage.empty()) log_info("Kubernetes answers again");
  desk_.outage.clear();
  desk_.in_touch_since = Clock::now();
  has_synced_ = true;
  on_change_();
  for (const auto& [name, attempt] : attempts_) attempt->review_soon();
}

void ClusterLink::note_trouble(const std::string& resource, const Error& error) {
  troubles_[resource] = error.message;
  if (resource == events) return;
  stale_.insert(resource);
  if (std::exchange(desk_.in_touch_since, std::nullopt)) stale_since_ = Clock::now();
  on_change_();
}

/// Until the pods are known, the nodes would seem to have more room than they do.
std::vector<Node> ClusterLink::nodes() const {
  return has_synced_ ? desk_.survey.nodes(desk_.pools) : std::vector<Node>();
}

std::vector<std::string> ClusterLink::problems() const {
  if (troubles_.empty()) return {};
  const std::string pool = desk_.pools.empty() ? "a former pool" : "pool " + desk_.pools[0].name;
  const auto& [resource, message] = *troubles_.rbegin();
  if (desk_.in_touch_since) {
    return {
        formatted("The events of the Kubernetes cluster of {} cannot be read: {}", pool, message)};
  }
  return {formatted("Kubernetes does not answer for {}: {}", pool, message)};
}

bool ClusterLink::is_spent() const {
  return desk_.pools.empty() && attempts_.empty() && leaving_.empty() &&
         (sweeper_.is_idle() || !desk_.outage.empty());
}

}  // namespace drover::engines::kubernetes
