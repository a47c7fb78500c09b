#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace drover {

/// Where a server keeps each thing under DROVER_HOME. docs/server.md describes the layout.
class Home {
 public:
  explicit Home(std::string root) : root_(std::move(root)) {}

  /// DROVER_HOME if set, else /var/lib/drover for root, else $XDG_STATE_HOME/drover.
  static Result<Home> of_this_account();

  /// The home of a server run by root.
  static Home of_machine() { return Home("/var/lib/drover"); }

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string socket() const { return under("drover.sock"); }
  [[nodiscard]] std::string lock() const { return under("server.lock"); }
  [[nodiscard]] std::string server_log() const { return under("server.log"); }
  [[nodiscard]] std::string config() const { return under("config.yaml"); }
  [[nodiscard]] std::string store() const { return under("store"); }
  [[nodiscard]] std::string database() const { return under("store/drover.db"); }
  [[nodiscard]] std::string runners() const { return under("runners"); }
  [[nodiscard]] std::string scripts() const { return under("scripts"); }
  [[nodiscard]] std::string checkpoints() const { return under("checkpoints"); }
  [[nodiscard]] std::string uploads() const { return under("uploads"); }
  [[nodiscard]] std::string staging() const { return under("staging"); }
  [[nodiscard]] std::string logs() const { return under("logs"); }
  [[nodiscard]] std::string work() const { return under("work"); }

  [[nodiscard]] std::string work_of(std::string_view uuid) const {
    return formatted("{}/work/{}", root_, uuid);
  }
  [[nodiscard]] std::string logs_of(std::string_view uuid) const {
    return formatted("{}/logs/{}", root_, uuid);
  }
  [[nodiscard]] std::string log_of(std::string_view uuid, std::int64_t position,
                                   int attempt) const {
    return formatted("{}/{}.{}.0.log", logs_of(uuid), position, attempt);
  }

  /// The uuid in a path that work_of could have begun, under whatever name the home was reached.
  static std::string uuid_in(std::string_view path);

 private:
  [[nodiscard]] std::string under(std::string_view name) const {
    return formatted("{}/{}", root_, name);
  }

  std::string root_;
};

}  // namespace drover
