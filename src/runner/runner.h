#pragma once

#include <list>
#include <memory>

#include "os/channel.h"
#include "os/signals.h"
#include "runner/pod.h"
#include "runner/sampling/backlog.h"

namespace drover::runner {

/// Supervises one pod after another for a server, and goes on with its pod when the server is away.
/// It ends when it has neither a server nor a live pod.
class Runner {
 public:
  /// `base` is the path of its files, without their endings.
  Runner(std::string base, Fd records, Fd listener);

  void run();

 private:
  struct Connection {
    os::Channel channel;
    std::int64_t number;  ///< Rises with each connection.
  };

  void wait_for_anything();
  void accept_connections();
  bool serve(Connection& connection);
  void obey(const Frame& order);
  Result<> launch(std::string_view json);
  void start_exec(os::Channel& client, std::string_view key);
  void answer_door();
  void follow_pod();
  void report();
  void send_samples(os::Channel& channel);
  void leave_samples();
  [[nodiscard]] Connection* server();
  [[nodiscard]] bool is_needed() const;

  std::string base_;
  Fd records_;
  Fd listener_;
  os::Signals signals_;
  std::string host_;
  std::string boot_;

  std::list<Connection> connections_;
  std::int64_t connection_count_ = 0;
  std::int64_t server_number_ = 0;

  std::optional<os::Cgroup> cgroup_;
  std::int64_t cgroup_count_ = 0;
  std::unique_ptr<Pod> pod_;
  protocol::State state_;
  sampling::Backlog samples_;
  std::optional<Clock::time_point> sync_due_;  ///< Set while the exit record is not on disk.
  Clock::time_point stop_file_due_;
  bool is_terminated_ = false;
};

}  // namespace drover::runner
