#pragma once

// What the cluster keeps of an attempt, so that any later server can go on with it. Readers ignore
// fields that they do not know, and nothing here is ever renamed.

#include "model/gang.h"

namespace drover::engines::kubernetes {

namespace label {
// On every object of a workload, its pods included:
inline constexpr std::string_view server = "drover/server";      ///< Whose it is, if several share.
inline constexpr std::string_view workload = "drover/workload";  ///< Its uuid.
// On those of an attempt:
inline constexpr std::string_view attempt = "drover/attempt";  ///< AttemptPlan::name.
inline constexpr std::string_view id = "drover/id";            ///< Its workload's.
inline constexpr std::string_view name = "drover/name";        ///< As much as a label can hold.
inline constexpr std::string_view pool = "drover/pool";
// On an attempt's Jobs and pods, if they have one:
inline constexpr std::string_view role = "drover/role";
// On the parts of a runner, with label::server:
inline constexpr std::string_view runner = "drover/runner";
}  // namespace label

/// A pod is made with this gate. Only the server opens it, and only once for each rank.
inline constexpr std::string_view scheduling_gate = "drover/release";

/// The anchor's key for its AttemptPlan, as JSON.
inline constexpr std::string_view plan_key = "plan";

BOOST_DEFINE_ENUM_CLASS(PodDuty, works, serves, idles)

struct PlannedPod {
  std::string owner;  ///< The name of its Job or Deployment.
  int index = 0;      ///< Its completion index there.
  std::string host;
  Placement placement;
  PodDuty duty = PodDuty::works;

  /// To be set as its gate is opened. They hold the variables that are its alone.
  std::map<std::string, std::string> annotations;

  std::vector<std::string> containers;  ///< The workload's own, with its init containers.
  bool has_runner =
      false;               ///< Its main container is the runner's, and not the image's entry point.
  bool has_setup = false;  ///< It has the set-up container.
  bool has_later_news = false;  ///< It may be held, be found idle or offer outputs.
  bool is_pinned = true;        ///< Otherwise it only prefers the node of its placement.
  bool gives_results = false;
  std::optional<Duration> outputs_timeout;  ///< Set if it stays for its outputs to be fetched.
};
DROVER_RECORD(PlannedPod, (), owner, index, host, placement, duty, annotations, containers,
              has_runner, has_setup, has_later_news, is_pinned, gives_results, outputs_timeout)

struct AttemptPlan {
  int version = 1;
  std::string key;
  std::string name;  ///< Of its anchor, a ConfigMap that owns its other objects. No other has it.
  std::string namespace_;
  std::int64_t id = 0;
  std::string uuid;
  std::int64_t position = 0;
  int attempt = 1;
  std::int64_t index = 0;  ///< In its array or sweep.

  bool is_service = false;  ///< A replica. Its Deployment's pod has no gate, and is restarted.
  bool has_inputs = false;  ///< They wait in Home::work_of.
  bool preemptible = false;
  std::optional<Duration> time_limit;
  Duration grace_period{};
  Bytes log_cap;
  std::vector<PlannedPod> pods;  ///< By rank.
  Duration sampling{};           ///< Its runners' interval; zero if they take no samples.
};
DROVER_RECORD(AttemptPlan, (), version, key, name, namespace_, id, uuid, position, attempt,
              is_service, has_inputs, preemptible, time_limit, grace_period, log_cap, pods,
              sampling, index)

}  // namespace drover::engines::kubernetes
