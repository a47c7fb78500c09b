#pragma once

#include "net/stream.h"

namespace drover::telemetry {

struct PageBounds {
  std::size_t size = 0;         ///< In bytes.
  net::Clock::duration time{};  ///< For all of the exchange.
};

struct FetchedPage {
  int status = 0;
  std::string text;  ///< Only read with the status 200.
};

/// Gets a page of metrics from a server that may do anything, and follows no redirection. Give the
/// stream a stop signal, to end it sooner. An error's message is to follow the page's name, as in
/// "/metrics is larger than 4Mi". It is TooLarge for the size, Unsupported for a compressed page,
/// Invalid for what is not HTTP, and otherwise Unavailable.
Result<FetchedPage> fetch_page(net::Stream stream, const std::string& host,
                               const std::string& target, PageBounds bounds);

}  // namespace drover::telemetry
