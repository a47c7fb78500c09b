#pragma once

#include <poll.h>

#include <functional>
#include <list>
#include <optional>

#include "os/file.h"
#include "protocol/result_reader.h"
#include "runner/log_writer.h"
#include "runner/pod_files.h"

namespace drover::runner {

/// The pipes that a pod's processes write to, and the logs behind them: the pod's own first, and
/// then one for each side container.
class PodOutput {
 public:
  Result<> open(const protocol::Launch& launch, PodFiles& files);

  /// The ends to write to.
  [[nodiscard]] std::vector<int> inlets() const;
  void close_inlets();

  /// The end for standard output that results are read from, or -1. It goes to the pod's log too.
  [[nodiscard]] int results_inlet() const { return results_pipe_.write.get(); }

  /// Null unless the launch reads results. They are complete after `drain`.
  [[nodiscard]] const protocol::ResultReader* results() const {
    return results_ ? &*results_ : nullptr;
  }

  /// Is given all of the pod's own output too, whatever the log's cap.
  using Echo = std::function<void(std::string_view)>;
  void echo_to(Echo echo) { echo_ = std::move(echo); }

  void add_watched(std::vector<pollfd>& watched) const;

  /// Reads each once, so that endless output cannot hold up a stop. False if there was nothing.
  bool read();

  /// A line of the runner's own in the pod's log.
  void say(std::string_view message);

  /// Takes in what is left.
  void drain();

  // These are LogWriter's calls, on all the logs.
  void close();
  bool flush();
  void sync();
  [[nodiscard]] bool is_behind() const;
  [[nodiscard]] std::int64_t lost() const;

 private:
  struct Stream {
    os::Pipe pipe;
    LogWriter log;
  };

  Result<> add(const std::string& path, Bytes cap, const PodFiles& files);
  void append(LogWriter& log, std::string_view bytes) const;

  bool read_results(std::span<char> buffer);

  std::list<Stream> streams_;
  os::Pipe results_pipe_;
  std::optional<protocol::ResultReader> results_;
  bool are_results_last_ = false;  ///< They follow all of the command's output.
  Echo echo_;
};

}  // namespace drover::runner
