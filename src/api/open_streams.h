#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "api/route.h"

namespace drover::api {

/// Cuts the calls that go on, such as a followed log or a terminal, once their caller would no
/// longer be let in. It asks again each second, since access also ends with no request to tell of
/// it, as when a token expires. It also bounds how many one user has open. Thread-safe.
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

    /// Fails if its user had their share of calls open already.
    [[nodiscard]] Result<> check_share() const;

   private:
    OpenStreams& streams_;
    std::string user_;
    std::size_t company_ = 0;  ///< The user's open calls, with this one.
    std::optional<std::uint64_t> number_;
  };

  OpenStreams(Services& services, std::size_t most_for_one_user)
      : services_(services), most_for_one_user_(most_for_one_user) {}
  ~OpenStreams();

 private:
  void run();
  [[nodiscard]] bool is_shut_out(const Stream& stream) const;

  Services& services_;
  const std::size_t most_for_one_user_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, Stream> streams_;
  std::map<std::string, std::size_t> open_by_user_;
  std::uint64_t count_ = 0;
  bool is_idle_ = false;
  bool is_stopping_ = false;
  std::thread thread_;  ///< Starts with the first stream.
};

}  // namespace drover::api
