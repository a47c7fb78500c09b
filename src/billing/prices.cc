#include "billing/prices.h"

#include <algorithm>

namespace drover::billing {
namespace {

using Wide = __int128;

/// `a` times `b` over `divisor`, for values that are not negative.
Money scaled(Wide a, Wide b, Wide divisor) {
  Wide product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product / divisor >= most_money.count) {
    return most_money;
  }
  return {static_cast<std::int64_t>((product + divisor / 2) / divisor)};
}

}  // namespace

Money hourly_rate(const Price& price, Factor factor, const Resources& held) {
  const Wide thousandths =
      Wide{price.gpu_hour.count} * held.gpus.count + Wide{price.cpu_hour.count} * held.cpus.count +
      (Wide{price.memory_hour.count} * held.memory.count / mebibytes(1).count) * 1000 / 1024;
  return scaled(thousandths, factor.count, Wide{1000} * million);
}

Money hourly_rate(const Config& config, std::string_view pool, std::string_view queue,
                  const Resources& held) {
  const auto priced = std::ranges::find(config.pools, pool, &PoolConfig::name);
  if (priced == config.pools.end()) return {};
  const auto factored = std::ranges::find(config.queues, queue, &QueueConfig::name);
  return hourly_rate(priced->price,
                     factored == config.queues.end() ? Factor{million} : factored->price_factor,
                     held);
}

Money cost_of(Money hourly_rate, Duration length, std::int64_t times) {
  return scaled(Wide{std::max(length, 0ms).count()} * times, hourly_rate.count,
                Duration(1h).count());
}

bool has_prices(const Config& config) {
  return std::ranges::any_of(config.pools,
                             [](const PoolConfig& pool) { return pool.price != Price{}; });
}

}  // namespace drover::billing
