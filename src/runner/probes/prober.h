#pragma once

#include <sys/types.h>

#include <map>

#include "base/fd.h"
#include "os/cgroup.h"
#include "protocol/messages.h"
#include "runner/probes/health.h"

namespace drover::runner::probes {

/// Makes a pod's checks as they fall due, each in a child of this process, and never waits for one.
/// Those that are under way when it goes are killed.
class Prober {
 public:
  /// The launch and the cgroup must outlive it.
  Prober(const protocol::Probes& probes, const protocol::Launch& launch, const os::Cgroup& cgroup);
  Prober(const Prober&) = delete;
  Prober& operator=(const Prober&) = delete;
  ~Prober();

  [[nodiscard]] std::optional<Clock::time_point> deadline() const;

  /// Starts the checks that are due, and ends those that are late.
  void advance();

  /// To be told of every child that has been reaped.
  void on_child_ended(pid_t child, int status);

  [[nodiscard]] const Health& health() const { return health_; }

  /// The end of what the command wrote that made the pod unhealthy.
  [[nodiscard]] const std::string& last_output() const { return last_output_; }

 private:
  struct Check {
    pid_t child = 0;
    Fd output;
    Clock::time_point began;
    bool is_late = false;  ///< It has been killed, and counted.
  };

  [[nodiscard]] std::optional<Clock::time_point> deadline_of(Kind kind) const;
  void start(Kind kind);
  void note(Kind kind, const Check& check, const std::string& fault);

  const protocol::Launch& launch_;
  const os::Cgroup& cgroup_;
  Health health_;
  std::map<Kind, Check> checks_;
  std::string last_output_;
};

}  // namespace drover::runner::probes
