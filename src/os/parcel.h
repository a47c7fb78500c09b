#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace drover::os {

/// Bytes and open files that cross a Unix socket together.
struct Parcel {
  std::string bytes;
  std::vector<Fd> files;

  static Parcel of(Fd file);
};

Result<> send_parcel(int socket, const Parcel& parcel);

/// Waits for a parcel. NotFound means that the other side closed the socket without sending one.
Result<Parcel> receive_parcel(int socket);

}  // namespace drover::os
