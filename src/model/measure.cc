#include "model/measure.h"

namespace drover {
namespace {

template <class Tag>
std::optional<std::int64_t> count_in(const std::optional<Quantity<Tag>>& amount) {
  return amount ? std::optional(amount->count) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> Measure::in(const Amounts& amounts) const {
  if (is_memory()) return count_in(amounts.memory);
  return count_in(key == "gpus" ? amounts.gpus : amounts.cpus);
}

std::int64_t Measure::in(const Resources& resources) const {
  if (is_memory()) return resources.memory.count;
  return key == "gpus" ? resources.gpus.count : resources.cpus.count;
}

std::string Measure::number(std::int64_t amount) const {
  return is_memory() ? format_bytes_roughly({amount}) : format_milli({amount});
}

std::string Measure::text(std::int64_t amount) const {
  return is_memory() ? number(amount) + " of memory" : amount_of({amount}, noun);
}

}  // namespace drover
