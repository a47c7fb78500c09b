#pragma once

#include "base/fd.h"
#include "protocol/messages.h"

namespace drover::runner {

/// What the runner makes on the node for one pod, with its own rights, and takes away again.
class PodFiles {
 public:
  /// The launch must outlive it, and gets the variables of its listeners and its address.
  explicit PodFiles(protocol::Launch& launch) : launch_(launch) {}
  PodFiles(const PodFiles&) = delete;
  PodFiles& operator=(const PodFiles&) = delete;
  ~PodFiles();

  Result<> make();
  [[nodiscard]] Result<> give_to_owner(int fd) const;

  /// The copy of the log in the working directory, if it has one.
  Fd take_log_copy() { return std::move(log_copy_); }

  /// The listening socket at the launch's `door_path`, or -1.
  [[nodiscard]] int door() const { return door_.get(); }

  /// Closes the door, and removes the secret files and the private directory.
  void close();

 private:
  [[nodiscard]] Result<Fd> make_owners_directory(const std::string& path) const;
  Result<> make_work_dir();
  [[nodiscard]] Result<> write_script() const;
  [[nodiscard]] Result<> write_secret_files() const;
  Result<> make_private_dir();
  Result<> place_listeners();
  Result<> open_door();

  protocol::Launch& launch_;
  Fd log_copy_;
  Fd private_dir_;
  Fd door_;
};

}  // namespace drover::runner
