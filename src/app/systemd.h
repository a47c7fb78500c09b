#pragma once

#include <string>

namespace drover::app {

/// The service of Type=notify that this process is. If it is none, nothing here does anything.
///
/// Workloads cannot stay in a service's cgroup under v2: one that hands controllers down can hold
/// no process, so systemd could not start the next server there. They get a scope beside the
/// service instead, which ends with its last process.
class SystemdService {
 public:
  /// Takes systemd's variable out of the environment, so make it before any thread or child.
  SystemdService();

  /// Moves this process into a new delegated scope, so that the children it makes next stay there.
  void enter_workloads_scope();
  void leave_workloads_scope();

  /// Lets `systemctl start` return.
  void report_ready() const;

 private:
  std::string notify_socket_;
  std::string left_cgroup_;  ///< The service's, while this process is in the scope.
};

}  // namespace drover::app
