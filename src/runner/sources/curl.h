#pragma once

#include <functional>

#include "runner/sources/s3_request.h"
#include "runner/tool.h"

namespace drover::runner::sources {

/// The node's curl, which is told what to do on its standard input. It follows no redirect.
class Curl {
 public:
  static constexpr std::size_t most_at_once = 8;

  struct Download {
    S3Request request;
    std::string file;
  };

  struct Outcome {
    std::vector<int> statuses;  ///< HTTP's, for each download; 0 where there was no reply.
    std::string complaint;      ///< The first of curl's own.
  };

  static Result<Curl> find(const protocol::Launch& launch);

  /// All in one process, over kept connections. `on_news` is called about once a second.
  Result<Outcome> get(const std::vector<Download>& downloads,
                      const std::function<void()>& on_news = {}) const;

 private:
  std::vector<std::string> command_;
  std::vector<std::string> environment_;
};

}  // namespace drover::runner::sources
