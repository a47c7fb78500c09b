#pragma once

// The server's end of a part of the runner that it starts in a pod. Whatever comes from there may
// have been written by the workload.

#include "base/frame.h"
#include "engines/kubernetes/pod_access.h"

namespace drover::engines::kubernetes {

/// The stream of kube::Client::exec, with the runner at its other end.
Result<Fd> start_part(const kube::Client& client, const PodName& pod, std::string_view container,
                      std::string_view part, const std::vector<std::string>& arguments = {});

/// Picks the runner's own frames out of that stream.
class RunnerFrames {
 public:
  explicit RunnerFrames(std::size_t largest) : largest_(largest) {}

  void feed(std::string_view bytes) { outer_.feed(bytes); }

  /// The next one, if it has arrived. An error is the end, and says why it came.
  Result<std::optional<Frame>> next();

  /// That error for a stream that has closed.
  [[nodiscard]] Failure ending(std::string_view status = {}) const;

  /// Whether it was the runner that ended, and not the connection.
  [[nodiscard]] bool has_exited() const { return has_exited_; }

 private:
  std::size_t largest_;
  FrameReader outer_;
  FrameReader inner_;
  std::size_t held_ = 0;
  std::string errors_;
  bool has_exited_ = false;
};

/// Requests and answers, as in protocol/kubernetes_access.h. Unavailable means that the link is of
/// no more use, and any other error is the runner's refusal.
class PodLink {
 public:
  static constexpr Duration usual_patience = 1min;

  PodLink(Fd stream, std::size_t largest_answer, const net::StopSignal* stop = nullptr)
      : stream_(std::move(stream), stop), frames_(largest_answer) {}

  Result<> send(char channel, std::string_view payload);

  /// All of a file, and then the mark of its end.
  Result<> send_content(int file);

  Result<std::string> receive(Duration patience = usual_patience);

  [[nodiscard]] bool has_exited() const { return frames_.has_exited(); }

 private:
  net::Stream stream_;
  RunnerFrames frames_;
};

/// A pod's words, made safe for a message.
std::string pods_words(std::string_view text);

}  // namespace drover::engines::kubernetes
