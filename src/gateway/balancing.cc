#include "gateway/balancing.h"

namespace drover::gateway {
namespace {

using End = Forwarded::End;
using Kind = serving::Denial::Kind;
using Verdict = serving::Ending::Verdict;

serving::Ending ending_of(const Forwarded& passed, net::Deadline deadline) {
  const bool is_broken = passed.end == End::cut || passed.needs_refusal();
  serving::Ending ending{
      .verdict = is_broken || passed.status >= 500 ? Verdict::failed : Verdict::succeeded,
      .is_timed = passed.status != 101 && passed.end != End::client_left,
      .was_dropped = is_broken && net::Clock::now() < deadline};
  if (passed.end == End::client_left && passed.status == 0) ending.verdict = Verdict::none;
  if (passed.is_streamed) ending.first_token_at = passed.first_byte_at;
  return ending;
}

std::string cause_of_wait(const serving::Denial& denial, const Workload& workload, bool in_detail) {
  std::string cause = denial.ready > 0 ? "its replicas are busy" : "it has no replica ready";
  if (!in_detail) return cause;
  if (!denial.hindrance.empty())
    return formatted("{}, and one cannot start: {}", cause, denial.hindrance);
  if (denial.ready > 0 || workload.message.empty()) return cause;
  return formatted("{}: {}", cause, workload.message);
}

}  // namespace

tl::expected<Forwarded, serving::Denial> Balancing::pass_on(serving::Balancer& balancer,
                                                            int most_open) const {
  serving::Errand errand(balancer, most_open);
  const Dial dial = [&]() -> Result<std::unique_ptr<net::Upstream>> {
    return std::make_unique<net::Upstream>(TRY(port_links.dial(errand.replica().address)), stop);
  };
  for (;;) {
    if (auto denial = errand.seek([&] { return exchange.abandoned(); })) {
      return tl::unexpected(std::move(*denial));
    }
    Forwarded passed = forward(exchange, site, errand.replica().idle, dial, errand.deadline());
    if (passed.end == End::undelivered) continue;
    errand.finish(ending_of(passed, errand.deadline()));
    return passed;
  }
}

Refusal refusal_for(const serving::Denial& denial, const Workload& workload, bool in_detail) {
  const std::int64_t id = workload.id;
  const auto passing = [](ErrorCode code, std::string message, std::string hint) {
    return Refusal{{code, std::move(message), std::move(hint)}, true};
  };
  const auto advice = [&](std::string_view key) {
    return formatted(
        "try again; its owner can raise serving.{}, and `drover {} {}` tells them more", key,
        denial.hindrance.empty() ? "get" : "why", id);
  };
  switch (denial.kind) {
    case Kind::crowded:
      return passing(
          ErrorCode::TooManyRequests,
          formatted("workload {} has as many requests open as the gateway allows one", id),
          "try again");
    case Kind::full:
      return passing(
          ErrorCode::TooManyRequests,
          formatted("no more than {} may wait for workload {}, and {}", denial.rules.max_waiting,
                    id, cause_of_wait(denial, workload, in_detail)),
          advice("maxWaiting"));
    default:
      return passing(ErrorCode::Unavailable,
                     formatted("the request has waited {} for workload {}, and {}",
                               format_duration(denial.rules.wait_timeout), id,
                               cause_of_wait(denial, workload, in_detail)),
                     advice("waitTimeout"));
  }
}

Refusal refusal_for(const Forwarded& failure, const Workload& workload, bool in_detail) {
  if (failure.end == End::timed_out) {
    return {.error = {ErrorCode::Unavailable,
                      formatted("a replica of workload {} did not answer in time", workload.id),
                      "its owner can raise serving.requestTimeout"},
            .is_late = true};
  }
  std::string message =
      formatted("a replica of workload {} took the request and did not answer", workload.id);
  if (in_detail) message += ": " + failure.error.message;
  return {{ErrorCode::Unavailable, std::move(message),
           formatted("try again; `drover logs {}` shows its owner what it says", workload.id)},
          true,
          true};
}

}  // namespace drover::gateway
