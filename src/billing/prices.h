#pragma once

#include "model/config.h"

namespace drover::billing {

/// For an hour. It is rounded to a millionth once, so that a charge is exactly rate times time.
Money hourly_rate(const Price& price, Factor factor, const Resources& held);

/// At today's prices. A pool or queue that has gone has no price, or no factor.
Money hourly_rate(const Config& config, std::string_view pool, std::string_view queue,
                  const Resources& held);

/// To the nearest millionth, and at most `most_money`.
Money cost_of(Money hourly_rate, Duration length, std::int64_t times = 1);

bool has_prices(const Config& config);

}  // namespace drover::billing
