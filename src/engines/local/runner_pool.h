#pragma once

#include <deque>
#include <map>
#include <set>

#include "engines/engine.h"
#include "engines/local/runner_files.h"
#include "engines/pod_samples.h"
#include "os/channel.h"
#include "os/event_loop.h"

namespace drover::engines::local {

/// Hands pods to runners, finds them again after a restart, and notices when a runner dies.
/// It lives on the thread of its event loop.
class RunnerPool {
 public:
  RunnerPool(os::EventLoop& loop, RunnerFiles files, bool home_is_shared,
             std::function<void(Observation)> report, SampleSink on_samples);

  /// These have the meanings of Engine's.
  [[nodiscard]] std::string handle() const;
  void recover(const std::vector<KnownPod>& known);
  void start(const protocol::Launch& launch);
  void stop(const std::string& key);
  void signal(const protocol::Signal& signal);
  void remove(const std::string& key);
  Result<Fd> exec(const std::string& key);

 private:
  struct Runner {
    std::optional<os::Channel> channel;
    std::string key;            ///< Of its pod; empty if it is idle.
    bool has_reported = false;  ///< Whether we know what it has claimed.
    bool is_ours = false;       ///< Started by this server, so of this version, and worth reusing.
    bool has_ended = false;
    std::optional<protocol::Claim> claim;
    std::vector<protocol::Sample> samples;  ///< They wait until its pod is known.
    std::optional<os::EventLoop::Clock::time_point>
        give_up_at;  ///< On a stop that it may not hear.
  };
  struct Pod {
    std::string launch;  ///< As JSON, until a runner has claimed it.
    std::string runner;
    std::optional<std::string> sought_handle;  ///< Set while `recover` looks for it.
    bool stop_wanted = false;
    bool is_stray = false;  ///< Nobody above knows of it.
    std::optional<Observation> latest;
  };

  void dispatch();
  Result<std::string> take_idle_runner();
  Result<> add_idle_runner();
  void retire_idle_runners();
  void delay(const std::string& key, const std::string& why);

  void attach(const std::string& base, Fd connection);
  void send(const std::string& base, char channel, std::string_view payload);
  void on_ready(const std::string& base);
  void on_state(const std::string& base, const protocol::State& state);
  void pass_on_samples(Runner& runner);
  void on_refusal(const std::string& base, const std::string& why);
  void requeue_unclaimed(Runner& runner);
  void drop(const std::string& base);

  void look_for_runners();
  void probe(const std::string& base);
  bool settle_from_records(const std::string& base);
  bool is_out_of_reach(const std::string& base, const protocol::Claim& claim);
  Pod& adopt(const std::string& base, const std::string& key);
  void conclude_search();
  void tell(Observation observation);

  os::EventLoop& loop_;
  RunnerFiles files_;
  bool home_is_shared_;
  std::function<void(Observation)> report_;
  SampleSink on_samples_;
  std::string host_;
  std::string boot_;

  std::map<std::string, Runner> runners_;  ///< By the path of their files.
  std::map<std::string, Pod> pods_;        ///< By key.
  std::vector<std::string> idle_;
  std::deque<std::string> waiting_;
  bool has_listed_ = false;
  bool is_searching_ = false;
  bool is_backing_off_ = false;
  bool is_retirement_due_ = false;
};

}  // namespace drover::engines::local
