#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "api/route.h"

namespace drover::api {

/// Cuts the calls that go on, such as a followed log or a terminal, once their caller would no
/// longer be let in. It asks again each second, since access also ends with no request to tell of
/// it, as when a token expires. Thread-safe.
class OpenStreams {
 private:
  struct Stream {
    net::Exchange* exchange = nullptr;
    auth::Credentials credentials;
    bool administrator = false;
  };

 public:
  /// Keeps a call in view for as long as this lives, unless nothing could shut its caller out.
  class Watch {
   public:
    Watch(OpenStreams& streams, Call& call, const Route& route);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    OpenStreams& streams_;
    std::optional<std::uint64_t> number_;
  };

  explicit OpenStreams(Services& services) : services_(services) {}
  ~OpenStreams();

 private:
  void run();
  [[nodiscard]] bool is_shut_out(const Stream& stream) const;

  Services& services_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, Stream> streams_;
  std::uint64_t count_ = 0;
  bool is_idle_ = false;
  bool is_stopping_ = false;
  std::thread thread_;  ///< Starts with the first stream.
};

}  // namespace drover::api
