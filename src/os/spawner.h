#pragma once

#include "base/time.h"
#include "os/identity.h"
#include "os/parcel.h"

namespace drover::os {

/// A single-threaded copy of this process, made at start-up, from which all its children are
/// forked. They inherit no thread's locks, no descriptor and none of what the server has read
/// since. It ends with its parent. Thread-safe.
class Spawner {
 public:
  /// Work to do in a child. The child is a copy of this program, so a plain function will do.
  using Errand = Result<Parcel> (*)(const Parcel& request);

  /// Call before any thread starts.
  static Result<Spawner> start();

  /// Runs an errand with the rights of `identity` and no more, and waits up to `patience` for it.
  [[nodiscard]] Result<Parcel> run_as(const Identity& identity, Errand errand,
                                      const Parcel& request, Duration patience) const;

  /// Starts the program open at `files[0]` in a session of its own, with only the search paths
  /// and the proxies of this process, and with the other files as its descriptors 3, 4 and so on.
  [[nodiscard]] Result<> launch(const std::vector<std::string>& arguments,
                                std::vector<Fd> files) const;

 private:
  explicit Spawner(Fd socket) : socket_(std::move(socket)) {}
  Result<Fd> begin(const Identity& identity, Errand errand, const Parcel& request,
                   Duration patience) const;

  Fd socket_;
};

}  // namespace drover::os
