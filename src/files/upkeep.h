#pragma once

// The care of a workload's own directory and logs. In the home the server does these itself. In a
// pool's workDir its owner does, through Upkeep.

#include <optional>
#include <string>

#include "model/home.h"
#include "os/spawner.h"

namespace drover::files {

/// Renames a file that has the log's name, and gives its new one.
Result<std::optional<std::string>> make_way_for_log(const std::string& directory);

/// Removes those of a workload's logs that were last written before `cutoff`.
void remove_old_logs(const Home& home, const std::string& uuid, TimePoint cutoff);

/// One workload's part of a pool's workDir. Each call is the work of a child that has its owner's
/// rights and no more.
class Upkeep {
 public:
  Upkeep(const os::Spawner& spawner, os::Identity owner, Home home, std::string uuid)
      : spawner_(spawner),
        owner_(std::move(owner)),
        home_(std::move(home)),
        uuid_(std::move(uuid)) {}

  [[nodiscard]] Result<> make_directory() const;
  [[nodiscard]] Result<bool> has_directory() const;
  [[nodiscard]] Result<std::optional<std::string>> make_way_for_log() const;

  /// Refuses all but a regular file, a link to one included.
  [[nodiscard]] Result<Fd> open_log(const std::string& path) const;
  [[nodiscard]] Result<> remove_old_logs(TimePoint cutoff) const;

  // What is not there is no error. Where a link has taken a directory's place, only the link goes.
  [[nodiscard]] Result<> remove_directory() const;
  [[nodiscard]] Result<> remove_logs() const;

  /// Those of its attempts' directories that a crash of the server has left.
  [[nodiscard]] Result<> remove_attempts() const;

 private:
  [[nodiscard]] Result<os::Parcel> run(os::Spawner::Errand errand, std::string request) const;
  [[nodiscard]] Result<> remove(const std::string& path) const;

  const os::Spawner& spawner_;
  os::Identity owner_;
  Home home_;
  std::string uuid_;
};

}  // namespace drover::files
