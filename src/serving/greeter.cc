#include "serving/greeter.h"

#include <system_error>

#include "telemetry/page_fetch.h"

namespace drover::serving {
namespace {

constexpr telemetry::PageBounds bounds{.size = 4096, .time = 10s};

}  // namespace

Greeter::~Greeter() {
  stop_.raise();
  greetings_.clear();
}

void Greeter::greet(const engines::PodAddress& address,
                    const std::function<void(bool is_ready)>& answer) {
  greetings_.remove_if(
      [](const auto& greeting) { return greeting.wait_for(0s) == std::future_status::ready; });
  try {
    greetings_.push_back(
        std::async(std::launch::async, [this, address, answer] { answer(is_ready(address)); }));
  } catch (const std::system_error&) {
    answer(false);
  }
}

bool Greeter::is_ready(const engines::PodAddress& address) const {
  Result<Fd> socket = port_links_.dial(address, [this] { return stop_.raised(); });
  if (!socket) return false;
  const auto page = telemetry::fetch_page(net::Stream(std::move(*socket), &stop_), "localhost",
                                          "/health", bounds);
  if (page) return page->status != 503;
  // These two come only after the status 200.
  return page.error().code == ErrorCode::TooLarge || page.error().code == ErrorCode::Unsupported;
}

}  // namespace drover::serving
