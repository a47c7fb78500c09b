#pragma once

#include <mutex>

#include "kube/kubeconfig.h"

namespace drover::kube {

/// All that a request needs. The settings have a plugin's credentials filled in.
struct Access {
  Settings settings;
  net::TlsContext tls;
};

/// Keeps an Access fresh: its files are read again each minute, and a plugin is run again when what
/// it gave expires. Thread-safe.
class Credentials {
 public:
  Credentials(Source source, RunProgram run, Surroundings surroundings)
      : run_(std::move(run)), surroundings_(std::move(surroundings)), source_(std::move(source)) {}

  /// Runs no plugin.
  Result<Settings> settings();

  /// Any error is Unavailable.
  Result<std::shared_ptr<const Access>> current(TimePoint at);

  /// The server did not accept these, so everything is read and run again.
  void renew(const std::shared_ptr<const Access>& refused);

 private:
  struct Grant {
    Plugin plugin;
    std::string token;
    std::string certificate;
    std::string key;
    TimePoint due = TimePoint::max();
  };

  Result<std::shared_ptr<const Access>> load(TimePoint at);
  [[nodiscard]] Result<Grant> ask(const Plugin& plugin, const std::string& origin) const;

  const RunProgram run_;
  const Surroundings surroundings_;

  std::mutex source_mutex_;
  Source source_;

  std::mutex mutex_;
  Result<std::shared_ptr<const Access>> access_;
  TimePoint loaded_at_;
  TimePoint due_;
  std::optional<Grant> grant_;
};

}  // namespace drover::kube
