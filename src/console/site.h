#pragma once

#include <memory>

#include "console/pack.h"
#include "net/server.h"

namespace drover::console {

/// Serves the web console's files, to anybody. Thread-safe.
class Site {
 public:
  /// From the file that DROVER_CONSOLE_FILE names, or else from `built_in`, which must outlive it.
  static Result<Site> load(std::string_view built_in);

  /// Takes a request for one of its files, or a browser's for a page outside the API.
  bool serve(net::Exchange& exchange) const;

 private:
  Result<> send_page(net::Exchange& exchange) const;

  std::unique_ptr<const std::string> own_pack_;
  PackedFiles files_;
  std::string page_;  ///< index.html; empty if there is no console.
};

}  // namespace drover::console
