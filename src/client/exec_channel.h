#pragma once

#include <thread>

#include "net/websocket.h"

namespace drover::client {

/// The way to a command inside a pod. Destroying it ends the command.
class ExecChannel {
 public:
  explicit ExecChannel(net::WebSocket websocket) : websocket_(std::move(websocket)) {}
  ~ExecChannel();

  /// Starts a thread that serves the socket returned, whose frames are those of
  /// base/exec_stream.h. The socket closes if the connection is lost. Call it once.
  Result<Fd> open();

 private:
  net::WebSocket websocket_;
  net::StopSignal stop_;
  std::thread relay_;
};

}  // namespace drover::client
