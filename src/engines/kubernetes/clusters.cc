#include "engines/kubernetes/clusters.h"

#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "engines/kubernetes/server_name.h"

namespace drover::engines::kubernetes {
namespace {

constexpr Duration tick_time = 250ms;

/// A burst of changes is told as one.
constexpr Duration nodes_delay = 20ms;

kube::Source source_of(const PoolConfig& pool) {
  return {pool.kubeconfig, pool.context};
}

}  // namespace

Clusters::Clusters(os::EventLoop& loop, Home home, std::string_view runner_program,
                   const os::Spawner& spawner)
    : loop_(loop),
      home_(std::move(home)),
      runner_program_(runner_program),
      spawner_(spawner),
      server_name_(trim(os::read_file(server_name_path(home_)).value_or(""))),
      is_name_kept_(!server_name_.empty()) {
  if (!is_name_kept_) server_name_ = to_hex(random_bytes(6));
}

Clusters::~Clusters() {
  leash_.pull();
}

std::string Clusters::server_name() const {
  const std::scoped_lock lock(mutex_);
  return server_name_;
}

void Clusters::configure(const Config& config, std::shared_ptr<std::promise<void>> looked) {
  config_ = config;
  for (const PoolConfig& pool : config.pools) link_to(source_of(pool));
  for (const auto& [source, link] : links_) {
    std::vector<PoolConfig> own = config.pools;
    std::erase_if(own, [&at = source](const PoolConfig& pool) { return source_of(pool) != at; });
    link->configure(std::move(own), config.limits.setup_time);
  }
  house();
  nodes_.reset();
  if (links_.empty()) {
    if (observer_.on_nodes) observer_.on_nodes({});
    return looked->set_value();
  }
  onlookers_.push_back(std::move(looked));
  tell_nodes_soon();
}

void Clusters::recover(std::vector<KnownPod> pods) {
  homeless_.clear();
  for (KnownPod& pod : pods) {
    // Its handle is "1 NAME".
    const auto words = split(pod.handle, ' ');
    if (const std::scoped_lock lock(mutex_); !is_name_kept_ && links_.empty() && words.size() > 1) {
      server_name_ = words[1];
    }
    const std::string key = pod.key;
    homeless_[key] = {std::move(pod)};
  }
  for (const auto& [source, link] : links_) {
    for (const std::string& key : link->keys()) {
      if (!homeless_.contains(key)) link->remove(key);
    }
  }
  has_recovered_ = is_sweep_due_ = true;
  house();
}

void Clusters::start(PodRequest request) {
  const std::string key = request.key;
  if (holder_of(key) != nullptr) {
    return command(key, [&](Attempt& attempt) { attempt.start(std::move(request)); });
  }
  homeless_[key] = {
      {.key = key, .handle = "1", .pods = request.pods, .kubernetes = request.handover.kubernetes},
      std::move(request)};
  house();
}

/// An attempt stays in the cluster that its notes name, whatever has become of its pool.
void Clusters::house() {
  if (!config_) return;
  std::erase_if(homeless_, [this](auto& entry) {
    const std::string& key = entry.first;
    KnownPod known = entry.second.known;
    const std::optional<AttemptNotes> notes = notebook_.read(key);
    const PoolConfig* pool = pool_named(known.pods.at(0).pool);
    if (!notes && pool == nullptr) {
      tell({.kind = Observation::Kind::unreachable,
            .key = key,
            .message = formatted("No Kubernetes pool is named {}", known.pods[0].pool),
            .restarts = known.restarts});
      return false;
    }
    // A kubeconfig that has been moved is still the same cluster's.
    const bool is_as_noted =
        notes && (pool == nullptr || notes->kubeconfig.empty() || os::exists(notes->kubeconfig));
    ClusterLink& link =
        link_to(is_as_noted ? kube::Source{notes->kubeconfig, notes->context} : source_of(*pool));
    std::optional<PodRequest> request = std::move(entry.second.request);
    Attempt& attempt = link.take_up(std::move(known), !request);
    if (request) attempt.start(std::move(*request));
    return true;
  });
  if (std::exchange(is_sweep_due_, false)) {
    for (const std::string& key : notebook_.keys()) {
      const auto notes = holder_of(key) == nullptr ? notebook_.read(key) : std::nullopt;
      if (notes) link_to({notes->kubeconfig, notes->context}).discard(*notes);
    }
  }
}

bool Clusters::is_stray(const std::string& name) const {
  return has_recovered_ && homeless_.empty() &&
         std::ranges::none_of(links_, [&](const auto& link) { return link.second->has(name); });
}

void Clusters::command(const std::string& key, const std::function<void(Attempt&)>& act) {
  ClusterLink* link = holder_of(key);
  if (link == nullptr) return;
  act(*link->find(key));
  link->find(key)->review_soon();
}

void Clusters::stop(const std::string& key) {
  command(key, &Attempt::stop);
  const auto found = homeless_.find(key);
  if (found == homeless_.end()) return;
  found->second.known.stopping = true;
  if (!config_) return;
  tell({.kind = Observation::Kind::exited,
        .key = key,
        .message = "Its pool has gone, so its objects could not be removed",
        .restarts = found->second.known.restarts,
        .finished_at = now(),
        .reason = Reason::Lost});
}

void Clusters::remove(const std::string& key) {
  homeless_.erase(key);
  if (ClusterLink* link = holder_of(key)) link->remove(key);
}

std::vector<std::string> Clusters::problems() const {
  std::vector<std::string> all;
  for (const auto& [source, link] : links_) {
    std::ranges::move(link->problems(), std::back_inserter(all));
  }
  return all;
}

Result<Clusters::Way> Clusters::way_to_pool(const std::string& name) const {
  const PoolConfig* pool = pool_named(name);
  if (pool == nullptr) {
    return fail(ErrorCode::NotFound, formatted("no Kubernetes pool is named {} any more", name),
                "an administrator can put it back in the configuration");
  }
  const ClusterLink& link = *links_.at(source_of(*pool));
  return Way{link.access(), *pool, link.outage(), std::nullopt, config_->containers.mirrors};
}

std::optional<Clusters::Way> Clusters::way_to_pod(const std::string& key, std::size_t rank) const {
  const ClusterLink* link = holder_of(key);
  if (link == nullptr) return std::nullopt;
  return Way{link->access(), {}, link->outage(), link->find(key)->running_pod(rank)};
}

void Clusters::note_use(const std::string& pool, const std::string& name_space) {
  if (const PoolConfig* found = pool_named(pool)) link_to(source_of(*found)).note_use(name_space);
}

ClusterLink& Clusters::link_to(const kube::Source& source) {
  if (const auto found = links_.find(source); found != links_.end()) return *found->second;
  const std::string name = server_name();
  if (!is_name_kept_) {
    const Result<> kept = os::replace_file(server_name_path(home_), name + '\n', 0600);
    if (!kept) log_warning(kept.error().message);
    is_name_kept_ = kept.has_value();
  }
  if (!runner_) runner_ = std::make_shared<const RunnerParcel>(parcel_of(runner_program_, name));
  const auto run_plugin = [this](const os::Program& program) {
    return os::run_program(spawner_, {::geteuid(), ::getegid()}, program, &leash_);
  };
  auto link = std::make_unique<ClusterLink>(
      loop_, home_, source,
      Cluster{std::make_shared<kube::Client>(source, run_plugin), {name, runner_}},
      ClusterLink::Listeners{[this](Observation seen) { tell(std::move(seen)); },
                             [this] { tell_nodes_soon(); },
                             [this](const std::string& attempt) { return is_stray(attempt); },
                             [this](PodSamples samples) {
                               if (observer_.on_pod && sample_sink_)
                                 sample_sink_(std::move(samples));
                             }});
  link->configure({}, config_ ? config_->limits.setup_time : Duration());
  if (!std::exchange(is_ticking_, true)) loop_.after(tick_time, [this] { tick(); });
  return *(links_[source] = std::move(link));
}

const PoolConfig* Clusters::pool_named(const std::string& name) const {
  if (!config_) return nullptr;
  const auto found = std::ranges::find(config_->pools, name, &PoolConfig::name);
  return found == config_->pools.end() ? nullptr : &*found;
}

ClusterLink* Clusters::holder_of(const std::string& key) const {
  for (const auto& [source, link] : links_) {
    if (link->find(key) != nullptr) return link.get();
  }
  return nullptr;
}

void Clusters::tell(Observation seen) const {
  if (observer_.on_pod) observer_.on_pod(std::move(seen));
}

void Clusters::tell_nodes_soon() {
  if (std::exchange(are_nodes_due_, true)) return;
  loop_.after(nodes_delay, [this] {
    are_nodes_due_ = false;
    std::vector<Node> nodes;
    bool have_all_looked = true;
    for (const auto& [source, link] : links_) {
      std::ranges::move(link->nodes(), std::back_inserter(nodes));
      have_all_looked = have_all_looked && link->has_looked();
    }
    if (std::exchange(nodes_, nodes) != nodes && observer_.on_nodes) {
      observer_.on_nodes(std::move(nodes));
    }
    if (!have_all_looked) return;
    for (const auto& onlooker : std::exchange(onlookers_, {})) onlooker->set_value();
  });
}

void Clusters::tick() {
  for (const auto& [source, link] : links_) link->tick();
  std::erase_if(links_, [](const auto& entry) { return entry.second->is_spent(); });
  is_ticking_ = !links_.empty();
  if (is_ticking_) loop_.after(tick_time, [this] { tick(); });
}

}  // namespace drover::engines::kubernetes
