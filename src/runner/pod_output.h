#pragma once

#include <poll.h>

#include <functional>
#include <list>

#include "os/file.h"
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

  /// Is given all of the pod's own output too, whatever the log's cap.
  using Echo = std::function<void(std::string_view)>;
  void echo_to(Echo echo) { echo_ = std::move(echo); }

  void add_watched(std::vector<pollfd>& watched) const;

  /// Reads each once, so that endless output cannot hold up a stop. False if there was nothing.
  bool read();

  /// A line of the runner's own in the pod's log.
  void say(std::string_view message);

  /// Takes in what is left. The rest are LogWriter's calls, on all the logs.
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

  std::list<Stream> streams_;
  Echo echo_;
};

}  // namespace drover::runner
