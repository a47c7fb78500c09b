#pragma once

// What the engine has decided or seen of an attempt, and the cluster may not keep. Readers ignore
// fields that they do not know, and nothing here is ever renamed.

#include "base/consumption.h"
#include "base/mapping.h"
#include "base/run_results.h"
#include "model/home.h"
#include "model/phase.h"

namespace drover::engines::kubernetes {

/// How a pod ended, or one instance of a replica.
struct PodEnding {
  std::optional<TimePoint> started_at;
  TimePoint finished_at;
  std::optional<TimePoint> command_ended_at;  ///< Only for telling which pod failed first.
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Reason> reason;  ///< Cancelled for whatever came from outside.
  std::string message;
  std::int64_t lost_output = 0;
  bool did_work = false;
  int restarts = 0;
  std::optional<Consumption> used;
  std::optional<RunResults> results;  ///< Nothing if its runner's last word did not arrive.
  std::string warning;
};
DROVER_RECORD(PodEnding, (), started_at, finished_at, command_ended_at, exit_code, signal, reason,
              message, lost_output, did_work, restarts, used, results, warning)

/// What ends an attempt from outside its containers.
struct Upset {
  Reason reason = Reason::Cancelled;
  std::string message;
  TimePoint at;
};
DROVER_RECORD(Upset, (), reason, message, at)

/// What became of the outputs that a pod offered.
struct Collection {
  TimePoint offered_at;
  bool is_over = false;  ///< It is not to be tried again.
  bool has_fetched = false;
  std::string trouble;  ///< Why some or all are missing, or why the last try failed.
};
DROVER_RECORD(Collection, (), offered_at, is_over, has_fetched, trouble)

/// The one pod that may ever run as a rank.
struct SeatedPod {
  std::string name;
  std::string uid;
  std::string node;
  std::optional<TimePoint> started_at;
  bool has_main_run = false;
  std::optional<PodEnding> ending;
  std::optional<Collection> collection;
};
DROVER_RECORD(SeatedPod, (), name, uid, node, started_at, has_main_run, ending, collection)

struct AttemptNotes {
  std::string key;
  std::string kubeconfig;
  std::string context;
  std::string namespace_;
  std::map<std::string, std::string> logins;  ///< A registry, and the user's name there.

  std::vector<SeatedPod> seats;  ///< By rank. They are on disk before any gate is opened.
  TimePoint seated_at;
  std::optional<Upset> upset;
  bool is_ending = false;
  std::optional<TimePoint> stopped_at;  ///< When its pods were first told to stop.
  std::vector<std::string> told;        ///< The uids of the events that were passed on.

  // Of a replica:
  int restarts = 0;
  int restarts_when_seated = 0;
  int container_restarts = 0;   ///< The restartCount of the instance that is followed.
  std::vector<PodEnding> past;  ///< The latest instances, whose ends may not be committed yet.
};
DROVER_RECORD(AttemptNotes, (), key, kubeconfig, context, namespace_, logins, seats, seated_at,
              upset, is_ending, stopped_at, told, restarts, restarts_when_seated,
              container_restarts, past)

/// The engine's files in the home.
class Notebook {
 public:
  explicit Notebook(const Home& home) : directory_(home.root() + "/kubernetes") {}

  /// Returns once they are on disk.
  Result<> write(const AttemptNotes& notes) const;
  [[nodiscard]] std::optional<AttemptNotes> read(const std::string& key) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  void erase(const std::string& key) const;

  /// Notes that the attempt was as written until now.
  void confirm(const std::string& key) const;
  [[nodiscard]] std::optional<TimePoint> confirmed_at(const std::string& key) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const;

  std::string directory_;
};

}  // namespace drover::engines::kubernetes
