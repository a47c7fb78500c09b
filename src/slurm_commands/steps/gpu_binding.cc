#include "slurm_commands/steps/gpu_binding.h"

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/text.h"
#include "slurm_commands/steps/command_line.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr std::int64_t largest_number = 4096;

std::optional<std::size_t> read_count(std::string_view text) {
  const auto count = parse_integer(text);
  if (!count || *count < 1 || *count > largest_number) return std::nullopt;
  return static_cast<std::size_t>(*count);
}

/// None if it is not a number, or for a mask, a hexadecimal one.
std::vector<std::size_t> positions_in(std::string_view item, bool is_mask) {
  const bool is_hexadecimal = item.starts_with("0x");
  if (is_hexadecimal) item.remove_prefix(2);
  std::uint64_t number = 0;
  const char* const end = std::to_address(item.end());
  const auto read = std::from_chars(std::to_address(item.begin()), end, number,
                                    is_mask || is_hexadecimal ? 16 : 10);
  if (read.ec != std::errc() || read.ptr != end) return {};
  if (!is_mask) return {number};
  std::vector<std::size_t> bits;
  for (std::size_t bit = 0; bit < 64; ++bit) {
    if ((number >> bit & 1U) != 0) bits.push_back(bit);
  }
  return bits;
}

}  // namespace

Result<GpuBinding> GpuBinding::parse(std::string_view text) {
  const Failure refusal = bad_value(
      "gpu-bind", text, "write none, closest, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST");
  if (text.starts_with("verbose,")) text.remove_prefix(text.find(',') + 1);
  if (text == "none" || text == "closest" || text == "verbose") return GpuBinding();
  const std::string_view kind = text.substr(0, text.find(':'));
  const std::string_view rest = text.substr(std::min(text.size(), kind.size() + 1));
  if (kind == "single" || kind == "per_task") {
    const auto count = read_count(rest);
    if (!count) return refusal;
    return (kind == "single" ? tasks_per_gpu : gpus_per_task)(static_cast<int>(*count));
  }
  if (kind != "map_gpu" && kind != "mask_gpu") return refusal;
  GpuBinding binding;
  for (const std::string_view item : split(rest, ',')) {
    const auto parts = split(item, '*');
    const auto positions = positions_in(parts[0], kind == "mask_gpu");
    const auto repeats = read_count(parts.size() == 1 ? "1" : parts[1]);
    if (positions.empty() || !repeats || parts.size() > 2) return refusal;
    binding.lists_.insert(binding.lists_.end(), *repeats, positions);
  }
  return binding;
}

GpuBinding GpuBinding::gpus_per_task(int count) {
  GpuBinding binding;
  binding.gpus_per_task_ = static_cast<std::size_t>(count);
  return binding;
}

GpuBinding GpuBinding::tasks_per_gpu(int count) {
  GpuBinding binding = gpus_per_task(1);
  binding.tasks_per_gpu_ = static_cast<std::size_t>(count);
  return binding;
}

std::vector<int> GpuBinding::choose(const std::vector<int>& gpus, std::size_t local) const {
  if (gpus.empty() || (gpus_per_task_ == 0 && lists_.empty())) return gpus;
  std::vector<int> chosen;
  if (lists_.empty()) {
    const std::size_t first = local / tasks_per_gpu_ * gpus_per_task_;
    for (std::size_t at = 0; at < std::min(gpus_per_task_, gpus.size()); ++at) {
      chosen.push_back(gpus[(first + at) % gpus.size()]);
    }
    return chosen;
  }
  for (const std::size_t at : lists_[local % lists_.size()]) {
    if (at < gpus.size()) chosen.push_back(gpus[at]);
  }
  if (chosen.empty()) chosen.push_back(gpus[0]);
  return chosen;
}

}  // namespace drover::slurm_commands::steps
