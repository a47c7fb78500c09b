#pragma once

// What the API answers. docs/api.md describes the routes.

#include <optional>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/organization.h"
#include "model/phase.h"
#include "model/run_ids.h"
#include "model/spec.h"

namespace drover {

/// The name of a workload's combined output among its files.
inline constexpr std::string_view combined_output_name = "process_output.log";

struct ErrorDetail {
  std::string code;
  std::string message;
  std::string hint;
  std::optional<std::string> field;
  std::optional<int> line;
};
DROVER_RECORD(ErrorDetail, (), code, message, hint, field, line)

struct ErrorReport {
  ErrorDetail error;
};
DROVER_RECORD(ErrorReport, (), error)

/// Where a workload, a run or a pod stands.
struct Standing {
  Phase phase = Phase::Creating;
  std::optional<Reason> reason;
  std::string message;
  std::optional<int> exit_code;  ///< 128 + N after signal N.
  std::optional<int> signal;     ///< That N, as against an exit with such a code.
  int attempt = 1;
  std::optional<TimePoint> started_at;
  std::optional<TimePoint> finished_at;
};
DROVER_RECORD(Standing, (), phase, reason, message, exit_code, signal, attempt, started_at,
              finished_at)

/// How many of an array's runs are in each phase. `running` counts every run that has a pod.
struct RunCounts {
  std::int64_t total = 0;
  std::int64_t pending = 0;
  std::int64_t running = 0;
  std::int64_t completed = 0;
  std::int64_t failed = 0;
  std::int64_t stopped = 0;
};
DROVER_RECORD(RunCounts, (), total, pending, running, completed, failed, stopped)

/// One pod of one attempt. Its Standing is the attempt's, but for its own exit code.
struct PodReport : Standing {
  std::string name;
  std::optional<std::int64_t> index;  ///< Of its run, in an array.
  int rank = 0;
  std::string role;
  std::string pool;
  std::string node;
  std::string host;  ///< Its name among the attempt's pods; its node's, if it is alone.
  Resources resources;
  std::vector<int> gpus;
  bool failed_first = false;
  int revision = 1;
  std::optional<TimePoint> checkpoint_at;  ///< When it last marked a checkpoint.
  std::optional<std::string> image;
  std::vector<std::string> containers;     ///< Their names; none on the host.
  std::optional<std::string> engine_name;  ///< Of its Pod on Kubernetes.
  std::optional<Consumption> used;         ///< Once it has ended.
};
DROVER_RECORD(PodReport, (Standing), name, index, rank, role, pool, node, host, resources, gpus,
              failed_first, revision, checkpoint_at, image, containers, engine_name, used)

struct PodList {
  std::vector<PodReport> pods;
  std::int64_t total = 0;
};
DROVER_RECORD(PodList, (), pods, total)

struct Connection : Sharing {
  std::string name;
  std::string url;  ///< Empty while it has no address.
  std::optional<int> port;
};
DROVER_RECORD(Connection, (Sharing), name, url, port)

struct ServingReport {
  int desired_replicas = 0;
  int ready_replicas = 0;
  int revision = 1;                ///< That serves.
  std::optional<int> rolling_out;  ///< The revision that is taking its place.
  std::optional<int> dropped;      ///< The revision of the last rollout, if that failed.
  std::optional<std::string> why_dropped;
};
DROVER_RECORD(ServingReport, (), desired_replicas, ready_replicas, revision, rolling_out, dropped,
              why_dropped)

/// Where a sweep's stop rule stands.
struct PrecisionReport {
  std::string result;
  std::int64_t runs = 0;  ///< That have completed with a number for it.
  std::optional<double> mean;
  std::optional<double> half_width;  ///< Of the mean's 95% confidence interval.
  std::optional<double> target;      ///< The half-width that is narrow enough.
  bool is_met = false;
};
DROVER_RECORD(PrecisionReport, (), result, runs, mean, half_width, target, is_met)

struct SweepReport {
  std::int64_t not_needed = 0;            ///< Of the stopped runs, those that its stop rule spared.
  std::optional<TimePoint> expected_end;  ///< While runs are going, once some have ended.
  std::optional<PrecisionReport> precision;
};
DROVER_RECORD(SweepReport, (), not_needed, expected_end, precision)

/// Whether each run has one pod, or several.
BOOST_DEFINE_ENUM_CLASS(Architecture, Standard, Distributed)

/// What a workload asks for, and what it holds now.
struct Footprint {
  std::int64_t running_pods = 0;
  std::int64_t requested_pods = 0;            ///< Over all of its runs, or the replicas it wants.
  Resources requested;                        ///< By one run.
  Resources allocated;                        ///< To all of its runs.
  std::optional<Bytes> gpu_memory_requested;  ///< By one run, if it asks for GPUs by their memory.
  std::optional<Bytes> gpu_memory_allocated;  ///< Nothing if the size of a card is unknown.
};
DROVER_RECORD(Footprint, (), running_pods, requested_pods, requested, allocated,
              gpu_memory_requested, gpu_memory_allocated)

struct WorkloadIdentity {
  std::int64_t id = 0;
  std::optional<std::int64_t> index;  ///< Set when one run of an array was asked for.
  std::optional<std::string> engine_id;
  std::string uuid;
  std::string name;
  WorkloadType type = WorkloadType::batch;
  std::string project;
  std::string user;
  std::optional<std::string> pool;
  std::string queue;
  Priority priority = Priority::medium;
  bool preemptible = false;
  Category category = Category::Build;
  std::optional<EngineKind> engine;  ///< Its pool's, or until it has one, that of all it may use.
  bool external = false;             ///< It was submitted straight to the engine.
  std::optional<std::string> namespace_;  ///< On Kubernetes.
};
DROVER_RECORD(WorkloadIdentity, (), id, index, engine_id, uuid, name, type, project, user, pool,
              queue, priority, preemptible, category, engine, external, namespace_)

struct WorkloadReport : WorkloadIdentity, Standing {
  TimePoint created_at;
  std::optional<TimePoint> deleted_at;
  std::optional<TimePoint> expected_start;
  std::optional<TimePoint> debug_until;
  double run_seconds = 0;
  double pending_seconds = 0;
  Money cost;                     ///< So far, before refunds.
  Resources resources;            ///< What the pods of one run hold, or else will count for.
  std::optional<RunCounts> runs;  ///< Set for an array as a whole, and for replicas.
  std::optional<Array> array;     ///< The indexes of an array's or a sweep's runs.
  std::vector<IdBlock> added_ids;
  std::optional<SweepReport> sweep;   ///< Set for a sweep as a whole.
  std::optional<std::string> policy;  ///< Why its pools are in their order, if a policy chose it.
  std::optional<ServingReport> serving;
  std::optional<int> idle_gpus;               ///< Unless it has no GPUs, or nothing measures them.
  std::optional<std::string> department;      ///< Its project's, now.
  std::optional<TimePoint> guaranteed_until;  ///< Before which it cannot be preempted.
  Footprint footprint;
  Architecture architecture = Architecture::Standard;
  std::vector<std::string> images;  ///< Of its pods' main containers; none on the host.
  int revision = 1;
  std::string work_dir;
  WorkloadSpec spec;
  std::vector<PodReport> pods;  ///< Of the latest attempt; of an array, up to 100 live ones.
  std::vector<std::string> last_lines;  ///< Of the pod that failed first among several.
  std::vector<Connection> connections;
  std::vector<std::string> warnings;  ///< About the request that this answers.

  [[nodiscard]] RunIds run_ids() const { return {id, array ? array->size() : 1, added_ids}; }
};
DROVER_RECORD(WorkloadReport, (WorkloadIdentity, Standing), created_at, deleted_at, expected_start,
              debug_until, run_seconds, pending_seconds, cost, resources, runs, array, added_ids,
              sweep, policy, serving, idle_gpus, department, guaranteed_until, footprint,
              architecture, images, revision, work_dir, spec, pods, last_lines, connections,
              warnings)

struct WorkloadList {
  std::vector<WorkloadReport> workloads;
  std::int64_t total = 0;
};
DROVER_RECORD(WorkloadList, (), workloads, total)

struct RunReport : Standing {
  std::int64_t index = 0;
  std::int64_t id = 0;  ///< Its own, among those that its array reserves.
  Money cost;
  std::vector<std::string> hosts;  ///< Of its latest attempt's pods.
  std::optional<std::string> engine_id;
};
DROVER_RECORD(RunReport, (Standing), index, id, cost, hosts, engine_id)

struct RunList {
  std::vector<RunReport> runs;
  std::int64_t total = 0;
};
DROVER_RECORD(RunList, (), runs, total)

BOOST_DEFINE_ENUM_CLASS(EventType, Normal, Warning)

struct Event {
  std::int64_t id = 0;
  TimePoint created_at;
  EventType type = EventType::Normal;
  std::optional<Phase> phase;  ///< Set if the event is the entry into that phase.
  std::string reason;
  std::string message;
  int attempt = 1;
};
DROVER_RECORD(Event, (), id, created_at, type, phase, reason, message, attempt)

struct EventList {
  std::vector<Event> events;
  std::int64_t total = 0;
};
DROVER_RECORD(EventList, (), events, total)

/// The events that changed the phase.
struct History {
  std::vector<Event> history;
  std::int64_t total = 0;
};
DROVER_RECORD(History, (), history, total)

BOOST_DEFINE_ENUM_CLASS(FileType, file, directory, link, other)

struct FileEntry {
  std::string name;
  FileType type = FileType::file;
  std::int64_t size = 0;
  TimePoint modified_at;
  bool executable = false;
};
DROVER_RECORD(FileEntry, (), name, type, size, modified_at, executable)

struct FileList {
  std::vector<FileEntry> files;
  std::int64_t total = 0;
};
DROVER_RECORD(FileList, (), files, total)

struct UploadReport {
  std::string input;  ///< What to put in a spec's `inputs`.
  std::int64_t size = 0;
};
DROVER_RECORD(UploadReport, (), input, size)

struct GpuReport : Gpu {
  std::optional<std::int64_t> workload;  ///< The first of `workloads`.
  std::vector<std::int64_t> workloads;
  Milli allocated;  ///< The part of the card that they hold.
};
DROVER_RECORD(GpuReport, (Gpu), workload, workloads, allocated)

/// Which limits a node's engine can enforce; for each that it cannot, why not.
struct EnforcementReport {
  std::string limit;  ///< cpus, memory or gpus.
  bool enforced = false;
  std::string detail;
};
DROVER_RECORD(EnforcementReport, (), limit, enforced, detail)
std::vector<EnforcementReport> report_on(const Enforcements& limits);

struct NodeReport {
  std::string name;
  Resources capacity;
  Resources allocated;
  std::vector<GpuReport> gpus;
  std::vector<EnforcementReport> limits;
  std::optional<Drain> drain;
  std::optional<std::string> state;   ///< In its cluster's words.
  std::optional<std::string> outage;  ///< Why its cluster starts nothing there.
};
DROVER_RECORD(NodeReport, (), name, capacity, allocated, gpus, limits, drain, state, outage)

struct PoolReport {
  std::string name;
  std::string engine;
  std::vector<NodeReport> nodes;
  Price price;
  PoolMode mode = PoolMode::dedicated;
  std::optional<std::string> partition;
  std::optional<std::string> work_dir;
};
DROVER_RECORD(PoolReport, (), name, engine, nodes, price, mode, partition, work_dir)

struct PoolList {
  std::vector<PoolReport> pools;
  std::int64_t total = 0;
};
DROVER_RECORD(PoolList, (), pools, total)

struct QueueReport : QueueConfig {
  bool is_default = false;
  bool is_open = true;
  std::optional<TimePoint> opens_at;
  std::optional<TimePoint> closes_at;
  bool discovered = false;
};
DROVER_RECORD(QueueReport, (QueueConfig), is_default, is_open, opens_at, closes_at, discovered)

struct QueueList {
  std::vector<QueueReport> queues;
  std::int64_t total = 0;
};
DROVER_RECORD(QueueList, (), queues, total)

struct ServerStatus {
  std::string version;
  std::string host;
  int pid = 0;
  std::string home;
  std::string config;  ///< The path of its configuration file, which need not exist.
  std::string url;
  TimePoint started_at;
  std::string user;  ///< The caller.
  bool administrator = false;
  std::int64_t pending = 0;  ///< Runs, as is `running`.
  std::int64_t running = 0;
  std::vector<std::string> warnings;
};
DROVER_RECORD(ServerStatus, (), version, host, pid, home, config, url, started_at, user,
              administrator, pending, running, warnings)

struct SnapshotReport {
  std::string path;  ///< A consistent copy of the database, for the caller to remove.
};
DROVER_RECORD(SnapshotReport, (), path)

}  // namespace drover
