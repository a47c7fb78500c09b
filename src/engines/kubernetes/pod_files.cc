// A working directory in the cluster: through the workload's own pod, or through a visitor.

#include <algorithm>
#include <thread>

#include "base/json.h"
#include "base/text.h"
#include "engines/kubernetes/pod_link.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;
namespace frame = contract::frame;
using contract::FileRequest;

constexpr std::size_t largest_answer = 48U << 20U;
constexpr std::size_t parts_of_entry = 8;
constexpr Duration writing_patience = 10min;

/// For its image to be pulled, and the volume to be attached.
constexpr Duration visitor_patience = 2min;
constexpr Duration visitor_interval = 200ms;

/// The end of one that never started, and whose server did not live to remove it.
constexpr std::int64_t visitors_longest_seconds = 24L * 60 * 60;

class PodFiles : public RemoteFiles {
 public:
  PodFiles(SharedClient client, PodName pod) : client_(std::move(client)), pod_(std::move(pod)) {}

  Result<> connect() {
    if (link_) return {};
    auto link = std::make_unique<PodLink>(
        TRY(start_part(*client_, pod_, main_container, contract::part::files)), largest_answer);
    TRY(link->receive());
    link_ = std::move(link);
    return {};
  }

  Result<std::vector<FileEntry>> list(const std::string& path) override {
    const std::string text = TRY(ask(frame::list, {path}));
    auto entries = TRY(from_value<std::vector<FileEntry>>(
        TRY(parse_json(text, contract::most_listed * parts_of_entry)), UnknownKeys::ignore));
    // A client makes files of these names.
    std::erase_if(entries, [](const FileEntry& entry) {
      const std::string& name = entry.name;
      return name.empty() || name == "." || name == ".." || entry.size < 0 ||
             name.find_first_of(std::string_view("/\0", 2)) != std::string::npos;
    });
    std::ranges::sort(entries, {}, &FileEntry::name);
    return entries;
  }

  Result<std::int64_t> size(const std::string& path) override {
    return std::max<std::int64_t>(parse_integer(TRY(ask(frame::size, {path}))).value_or(0), 0);
  }

  Result<std::string> read(const std::string& path, std::int64_t offset,
                           std::int64_t most) override {
    most = std::clamp<std::int64_t>(most, 0, contract::largest_read);
    std::string bytes = TRY(ask(frame::read, {path, offset, most}));
    bytes.resize(std::min(bytes.size(), static_cast<std::size_t>(most)));
    return bytes;
  }

  Result<> put(const std::string& path, Fd content, bool executable) override {
    TRY(ask(frame::put, {.path = path, .executable = executable}, content.get()));
    return {};
  }

 private:
  Result<std::string> ask(char channel, const FileRequest& request, int content = -1) {
    TRY(connect());
    TRY(link_->send(channel, to_json(request)));
    if (content < 0) return link_->receive();
    TRY(link_->send_content(content));
    return link_->receive(writing_patience);
  }

  SharedClient client_;
  PodName pod_;
  std::unique_ptr<PodLink> link_;
};

Result<std::unique_ptr<RemoteFiles>> connect_to(const SharedClient& client, PodName pod) {
  auto files = std::make_unique<PodFiles>(client, std::move(pod));
  TRY(files->connect());
  return files;
}

/// The state of its main container; null if it has none yet.
const Value& main_state_of(const Value& pod) {
  for (const Value& status : value_at(pod, "status.containerStatuses").items) {
    if (value_at(status, "name").text == main_container) return value_at(status, "state");
  }
  return value_at(pod, "status.containerStatuses.state");
}

bool is_running(const Value& pod) {
  return main_state_of(pod).find("running") != nullptr;
}

/// Why a pod has not started, in Kubernetes' words.
std::string obstacle_of(const Value& pod) {
  for (const char* list : {"status.initContainerStatuses", "status.containerStatuses"}) {
    for (const Value& status : value_at(pod, list).items) {
      const std::string& message = value_at(status, "state.waiting.message").text;
      if (!message.empty()) return pods_words(message);
    }
  }
  for (const Value& condition : value_at(pod, "status.conditions").items) {
    if (value_at(condition, "reason").text == "Unschedulable") {
      return pods_words(value_at(condition, "message").text);
    }
  }
  return "its image or the volume has not arrived";
}

/// The visitor is a Job's, so that the cluster itself removes it when it has ended.
class Visit {
 public:
  Visit(const Cluster& cluster, std::string name_space, Value pod)
      : cluster_(cluster),
        client_(*cluster.client),
        name_space_(std::move(name_space)),
        pod_(std::move(pod)),
        name_(value_at(pod_, "metadata.name").text) {}

  Result<std::unique_ptr<RemoteFiles>> begin() {
    TRY(check_volume());
    for (const auto due = net::Clock::now() + visitor_patience; net::Clock::now() < due;) {
      if (auto files = TRY(look())) return files;
      std::this_thread::sleep_for(visitor_interval);
    }
    (void)client_.remove(job_path(name_));
    return fail(ErrorCode::Unavailable,
                formatted("the pod that reads its volume did not start within {}: {}",
                          format_duration(visitor_patience), obstacle_),
                "try again, or ask an administrator");
  }

 private:
  [[nodiscard]] std::string job_path(std::string_view name = {}) const {
    return kube::path_of("batch/v1", "jobs", name_space_, name);
  }

  [[nodiscard]] Result<> check_volume() const {
    for (const Value& volume : value_at(pod_, "spec.volumes").items) {
      const std::string& name = value_at(volume, "persistentVolumeClaim.claimName").text;
      if (name.empty()) continue;
      Result<Value> claim =
          client_.get(kube::path_of("v1", "persistentvolumeclaims", name_space_, name));
      if (!claim && claim.error().code != ErrorCode::NotFound)
        return fail(std::move(claim.error()));
      if (!claim || value_at(*claim, "status.phase").text != "Bound") {
        return fail(ErrorCode::NotFound,
                    "it has no volume: none of its pods has started, or its claim was removed",
                    "`drover events` shows its history");
      }
    }
    return {};
  }

  /// Null if it is not there yet.
  Result<std::unique_ptr<RemoteFiles>> look() {
    const auto pods = TRY(client_.list(kube::path_of("v1", "pods", name_space_),
                                       {.labels = "batch.kubernetes.io/job-name=" + name_}));
    bool is_coming = false;
    for (const Value& pod : pods) {
      const std::string& phase = value_at(pod, "status.phase").text;
      if (phase == "Succeeded" || phase == "Failed") continue;
      is_coming = true;
      obstacle_ = obstacle_of(pod);
      if (!is_running(pod)) continue;
      // One that is just ending refuses, and its Job is soon gone.
      auto files = connect_to(cluster_.client, {name_space_, value_at(pod, "metadata.name").text});
      if (files || files.error().code == ErrorCode::Forbidden) return files;
      obstacle_ = files.error().message;
    }
    if (!is_coming) TRY(make_job());
    return nullptr;
  }

  Result<> make_job() {
    if (!std::exchange(is_prepared_, true)) {
      TRY(provide_runner(cluster_, name_space_));
      // A Job would keep the cluster's refusal of its pod to itself.
      TRY(client_.create(kube::path_of("v1", "pods", name_space_), pod_, true));
    }
    Value job = Value::map();
    job.add("apiVersion", Value::of("batch/v1")).add("kind", Value::of("Job"));
    job.add("metadata", value_at(pod_, "metadata"));
    Value& spec = job.at("spec");
    spec.set("backoffLimit", Value::integer(0));
    spec.set("ttlSecondsAfterFinished", Value::integer(0));
    spec.set("activeDeadlineSeconds", Value::integer(visitors_longest_seconds));
    Value& model = spec.at("template");
    model.set("metadata", value_at(pod_, "metadata"));
    model.at("metadata").erase("name");
    model.at("metadata").erase("ownerReferences");
    model.set("spec", value_at(pod_, "spec"));
    Result<Value> made = client_.create(job_path(), job);
    if (made || made.error().code == ErrorCode::Conflict) return {};
    return fail(std::move(made.error()));
  }

  const Cluster& cluster_;
  const kube::Client& client_;
  std::string name_space_;
  Value pod_;
  std::string name_;
  std::string obstacle_ = "its Job has made no pod";
  bool is_prepared_ = false;
};

}  // namespace

std::unique_ptr<RemoteFiles> files_in(SharedClient client, PodName pod) {
  return std::make_unique<PodFiles>(std::move(client), std::move(pod));
}

Result<std::unique_ptr<RemoteFiles>> files_of(const Cluster& cluster,
                                              const RemoteWorkload& workload,
                                              const PoolConfig& pool,
                                              const std::optional<PodName>& running) {
  if (running) {
    auto files = connect_to(cluster.client, *running);
    if (files) return files;
    const Result<Value> pod =
        cluster.client->get(kube::path_of("v1", "pods", running->name_space, running->name));
    if (pod ? is_running(*pod) : pod.error().code != ErrorCode::NotFound) {
      files.error().code = ErrorCode::Unavailable;
      return files;
    }
  }
  if (workload.place.volume == VolumeUse::none) {
    return fail(
        ErrorCode::NotFound,
        formatted("the working directory of workload {} ended with its pod", workload.id),
        "`drover logs` has its output; to keep files, name them in `outputs`, use a pool "
        "with a storageClass (for runs, with sharedStorage too), or write to a data source");
  }
  const PodSecurity level = TRY(level_of_namespace(cluster, workload.place.namespace_));
  return Visit(cluster, workload.place.namespace_,
               visitor_for(workload, pool, cluster.maker, level).object)
      .begin();
}

}  // namespace drover::engines::kubernetes
