#include "runner/sampling/memory.h"

#include <algorithm>

#include "base/text.h"

namespace drover::runner::sampling {

std::optional<std::int64_t> figure_in(std::string_view text, std::string_view name) {
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::string_view rest = text.substr(at + name.size());
    if ((at > 0 && text[at - 1] != '\n') || rest.find_first_of(" \t") != 0) continue;
    const std::string_view value = trim(rest.substr(0, rest.find('\n')));
    return parse_integer(value.substr(0, value.find(' ')));
  }
  return std::nullopt;
}

void MemoryPeak::begin(Bytes usage, Bytes peak) {
  brought_in_ = usage;
  first_peak_ = peak;
}

void MemoryPeak::see(const Memory& memory) {
  has_seen_ = true;
  most_ = {std::max(most_.needed, memory.needed), std::max(most_.droppable, memory.droppable),
           std::max(most_.mapped, memory.mapped)};
}

void MemoryPeak::see(const rusage& usage) {
  constexpr std::int64_t block_size = 512;
  has_seen_ = true;
  largest_process_ = std::max(largest_process_, Bytes{usage.ru_maxrss * 1024});
  brought_in_ += Bytes{(usage.ru_inblock + usage.ru_oublock) * block_size};
}

std::optional<Bytes> MemoryPeak::estimate(std::optional<Bytes> of_cgroup) const {
  if (!has_seen_) return std::nullopt;
  const Bytes process = std::min(largest_process_, of_cgroup.value_or(largest_process_));
  const Bytes peak = std::max(most_.needed, process - most_.mapped);
  if (!of_cgroup || *of_cgroup <= first_peak_) return peak;
  return std::max(peak, *of_cgroup - std::max(most_.droppable, brought_in_));
}

}  // namespace drover::runner::sampling
