#pragma once

#include <thread>

#include "net/stream.h"

namespace drover::net {

/// Makes a TLS stream look like a plain socket, for code that reads and writes at the same time.
/// One thread of its own does all the TLS. Each direction goes at its reader's pace, and ends
/// when its writer has.
class TlsTunnel {
 public:
  explicit TlsTunnel(Stream stream) : stream_(std::move(stream)) {}
  TlsTunnel(const TlsTunnel&) = delete;
  TlsTunnel& operator=(const TlsTunnel&) = delete;

  /// Closes the stream, and drops what is still on its way.
  ~TlsTunnel();

  /// The plain socket. Call it once.
  Result<Fd> open();

 private:
  struct Flow;
  void carry();
  bool move_inward(Flow& flow);
  bool move_outward(Flow& flow);

  Stream stream_;
  Fd plain_;
  StopSignal stop_;
  std::thread carrier_;
};

}  // namespace drover::net
