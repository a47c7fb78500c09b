#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/run_results.h"
#include "engines/remote_files.h"
#include "model/capabilities.h"
#include "model/config.h"
#include "model/node.h"
#include "model/phase.h"
#include "model/site.h"
#include "model/spec.h"

namespace drover {
struct ResolvedSources;
}

namespace drover::engines {

/// What sets one run of a sweep apart from the others.
struct SweepRun {
  struct File {
    std::string path;     ///< In the run's directory. It is relative, and has no "..".
    std::string content;  ///< Any bytes.
    bool executable = false;
  };
  std::int64_t index = 0;
  Environment variables;
  std::vector<File> files;
};

/// One attempt's pods. An engine starts and stops them together, and reports on them as one.
struct PodRequest {
  std::string key;  ///< Names the attempt. A key is started at most once.
  std::int64_t id = 0;
  std::string uuid;
  std::int64_t position = 0;
  int attempt = 1;
  std::uint32_t uid = 0;

  /// With its captured environment. A sweep's has its runs' `array`, and of its `sweep` only
  /// `post_process` and `parallel`.
  std::shared_ptr<const WorkloadSpec> spec;
  std::vector<Placement> pods;  ///< By rank, as members_of gives them.
  Bytes log_cap;
  Environment secrets;  ///< The values of those that the spec names, by name.
  Handover handover;
  bool preemptible = false;
  bool will_be_retried = false;          ///< If it fails. It is then not kept for debugging.
  std::shared_ptr<const Config> config;  ///< As it was when the attempt was handed over.
  std::shared_ptr<const ResolvedSources> sources;    ///< Set if its spec names data sources.
  PodSecurity pod_security = PodSecurity::baseline;  ///< Its project's, as it is now.
  std::string user;                                  ///< Its owner's name in Drover.
  std::int64_t run_id = 0;                           ///< The run's own among its workload's ids.
  std::shared_ptr<const SweepRun> sweep;             ///< Set for a run of a sweep.
};

/// An attempt whose start was committed, and whose exit was not.
struct KnownPod {
  std::string key;
  std::uint32_t uid = 0;  ///< Its owner's, as in its PodRequest.
  std::string handle;
  std::vector<Placement> pods;
  bool stopping = false;
  bool has_started = false;
  std::string shared_dir;
  std::string engine_id;
  int restarts = 0;
  bool is_external = false;
  bool withdrawing = false;
  std::optional<KubernetesPlace> kubernetes;
};

/// A job that was submitted straight to the engine.
struct FoundJob {
  std::string engine_id;
  std::uint32_t uid = 0;
  std::string user;  ///< The name of that Unix account.
  std::string name;
  std::string account;
  std::string partition;
  std::string work_dir;
  TimePoint submitted_at;
  std::optional<Duration> time_limit;
  int restarts = 0;
  Resources asked;
  std::vector<Placement> room;  ///< What it holds. While it waits, that is one empty placement.
};

/// What an engine says of a workload that it would accept.
struct Verdict {
  std::optional<TimePoint> expected_start;
  std::vector<std::string> warnings;
};

struct Observation {
  enum class Kind : std::uint8_t {
    started,
    exited,       ///< Its last process has gone.
    absent,       ///< It never started, and will not unless `start` is called.
    delayed,      ///< It cannot start yet; the engine keeps trying.
    unreachable,  ///< It may still be running. With no `started_at`, it may as well have ended.
    checkpointed,
    accepted,   ///< The engine holds it under `engine_id`, until `proceed` is called.
    queued,     ///< It waits in the engine's own queue, for `reason`.
    preparing,  ///< Its images or data are on their way. `started_at` is set if that is charged.
    debugging,  ///< It has failed, as for an exit, and is kept `until` then.
    event,      ///< Nothing has changed, but its owner may want to know `message`.
  };
  Kind kind = Kind::started;
  std::string key;
  std::string message;
  std::string engine_id;
  std::optional<TimePoint> started_at;
  std::optional<TimePoint> checkpoint_at;
  std::vector<PodFate> pods;  ///< By rank, if there are several.
  int restarts = 0;           ///< Of the job, by the engine itself, before the run that is meant.
  std::optional<TimePoint> expected_start;
  std::vector<Placement> room;     ///< What it was given, if the engine has a say in that.
  std::optional<TimePoint> until;  ///< With `started`, when it will be stopped if it stays idle.
  std::string event;               ///< An event's reason, in the engine's word.
  bool is_warning = false;         ///< Of an event.

  // Of an exit:
  TimePoint finished_at;
  std::optional<int> exit_code;
  std::optional<Reason> reason;  ///< None for success, and Cancelled if `stop` ended it.
  std::int64_t lost_output = 0;
  std::optional<int> signal;
  std::optional<TimePoint> command_ended_at;
  std::optional<TimePoint> stopped_at;
  bool did_work = false;     ///< It is charged, with or without an exit code.
  bool is_requeued = false;  ///< The engine keeps the job, and will start it again.
  std::vector<std::optional<Consumption>> used;  ///< By rank.
  RunResults results;                            ///< Of a sweep's run.
  std::string warning;  ///< About its results or its files. It is in `message` too.
};

/// Called on the engine's own thread. An observation may be repeated.
struct Observer {
  std::function<void(std::vector<Node>)> on_nodes;
  std::function<void(Observation)> on_pod;
  std::function<void(FoundJob)> on_found;  ///< Once for each job, unless `recover` lacks it.
  std::function<void(Site)> on_site;
};

struct PodSamples;

/// Called on any thread. It must not wait.
using SampleSink = std::function<void(PodSamples)>;

/// Runs pods. Every call is thread-safe and safe to repeat, and takes effect in order. Only
/// `configure`, `vet`, `exec` and the last three wait.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual Capabilities capabilities(const std::string& pool) const = 0;

  /// Comes first. After a call with no functions, the earlier ones are not called again.
  virtual void observe(Observer observer) = 0;

  /// Comes before `observe`, once. What it calls must outlive the engine.
  virtual void send_samples_to(SampleSink sink) { sample_sink_ = std::move(sink); }

  /// Returns when the observer has been told of the nodes, or they are slow in coming.
  virtual void configure(const Config& config) = 0;

  /// Versioned text to commit before a start, and to give back to `recover`.
  [[nodiscard]] virtual std::string handle(const std::string& pool) const = 0;

  /// Reports afresh on each of these pods, and stops and removes any other that it finds.
  virtual void recover(std::vector<KnownPod> pods) = 0;

  virtual void start(PodRequest request) = 0;

  /// TERM, the grace period, then KILL.
  virtual void stop(const std::string& key) = 0;

  /// To the recipients in each pod that is running. Unlike the other calls, a repeat sends it
  /// again.
  virtual void signal(const std::string& key, int number, SignalTarget to) = 0;

  /// Forgets a pod. Call it once its exit is committed.
  virtual void remove(const std::string& key) = 0;

  /// A stream into a running pod, which carries the frames of base/exec_stream.h.
  virtual Result<Fd> exec(const std::string& key, std::size_t rank) = 0;

  // The rest concern an engine that has a queue and users of its own.

  /// The refusal that `start` would meet, in the engine's words. The request needs no key, and
  /// its one placement only a pool.
  virtual Result<Verdict> vet(const PodRequest& /*request*/) { return Verdict{}; }

  /// Lets an attempt that was `accepted` go ahead. Call it once its engine's id is committed.
  virtual void proceed(const std::string& /*key*/) {}

  /// Ends an attempt that still waits in that queue, and leaves alone one that has started.
  virtual void withdraw(const std::string& /*key*/) {}

  /// Reports from now on on a job that was found.
  virtual void follow(const KnownPod& /*job*/) {}

  /// The accounts that are to take no more jobs. Those of an earlier call are set free.
  virtual void block_accounts(const std::set<std::string>& /*accounts*/) {}

  /// What is wrong just now, in sentences for an administrator.
  [[nodiscard]] virtual std::vector<std::string> problems() const { return {}; }

  // These are for a workload that has a KubernetesPlace.

  /// Its working directory: through `running`, the key of an attempt that can be entered, if any.
  virtual Result<std::unique_ptr<RemoteFiles>> files(const RemoteWorkload& /*workload*/,
                                                     const std::string& /*running*/) {
    return fail(ErrorCode::Unsupported, "its engine keeps no files of its own");
  }

  /// The engine's own objects for it, as they are now, without their managed fields. None holds a
  /// secret, or a value of its `env`.
  virtual Result<std::vector<Value>> objects(const RemoteWorkload& /*workload*/) {
    return std::vector<Value>();
  }

  /// Removes all that the engine keeps of a workload that has no attempt left.
  virtual Result<> clear(const RemoteWorkload& /*workload*/) { return {}; }

 protected:
  [[nodiscard]] const SampleSink& sample_sink() const { return sample_sink_; }

 private:
  SampleSink sample_sink_;
};

}  // namespace drover::engines
