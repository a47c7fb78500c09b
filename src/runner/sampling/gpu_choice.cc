#include "runner/sampling/gpu_choice.h"

#include <algorithm>

#include "base/text.h"
#include "runner/containers/devices.h"
#include "runner/tool.h"

namespace drover::runner::sampling {
namespace {

constexpr std::size_t most_cards = 256;

std::optional<std::size_t> place_of(std::string_view uuid, const std::vector<ListedGpu>& listed) {
  const auto found = std::ranges::find(listed, uuid, &ListedGpu::uuid);
  if (found == listed.end()) return std::nullopt;
  return static_cast<std::size_t>(found - listed.begin());
}

GpuChoice choose_planned(const protocol::Sampling& plan, const std::vector<ListedGpu>& listed) {
  GpuChoice choice;
  choice.held.reserve(plan.gpu_indexes.size());
  for (std::size_t i = 0; i < plan.gpu_indexes.size(); ++i) {
    const int index = plan.gpu_indexes[i];
    const std::string uuid = i < plan.gpu_uuids.size() ? plan.gpu_uuids[i] : "";
    choice.held.push_back({index, uuid, place_of(uuid, listed)});
    if (choice.held.back().place || !choice.problem.empty()) continue;
    choice.problem = uuid.empty() ? formatted("GPU {} is a placeholder, with no device.", index)
                                  : formatted("NVML does not find GPU {}.", index);
  }
  return choice;
}

/// Ascending.
std::vector<int> numbers_in(std::string_view list) {
  std::vector<int> numbers;
  for (const std::string_view name : split(list, ',')) {
    const std::int64_t number = parse_integer(name).value_or(-1);
    if (number >= 0 && number < std::int64_t{most_cards})
      numbers.push_back(static_cast<int>(number));
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

/// The places that a list of UUIDs or numbers names. CUDA counts only the cards that it may open.
std::vector<std::size_t> places_in(std::string_view list, bool counts_as_cuda,
                                   const std::vector<ListedGpu>& listed) {
  const auto names = split(list, ',');
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const std::string number = counts_as_cuda ? std::to_string(i) : std::to_string(listed[i].index);
    const auto is_its = [&](std::string_view name) {
      return name == number || name == listed[i].uuid;
    };
    if (std::ranges::any_of(names, is_its)) places.push_back(i);
  }
  return places;
}

}  // namespace

GpuChoice choose_gpus(const protocol::Sampling& plan, const std::vector<std::string>& environment,
                      const std::vector<ListedGpu>& listed) {
  if (!plan.gpu_indexes.empty()) return choose_planned(plan, listed);
  const std::string for_cuda = value_in(environment, "CUDA_VISIBLE_DEVICES").value_or("");
  const std::string mounted = value_in(environment, "NVIDIA_VISIBLE_DEVICES").value_or("");
  if (for_cuda.starts_with("MIG-") || mounted.starts_with("MIG-")) {
    return {.problem = "It has an instance of MIG, which is not measured."};
  }
  const std::string from_slurm = containers::slurms_gpu_list(environment);
  const std::vector<int> numbers = numbers_in(from_slurm);

  std::vector<std::size_t> places;
  if (std::ssize(listed) <= plan.gpu_count) {
    for (std::size_t i = 0; i < listed.size(); ++i) places.push_back(i);
  }
  if (places.empty()) places = places_in(for_cuda, true, listed);
  if (places.empty()) places = places_in(mounted, false, listed);
  if (places.empty()) places = places_in(from_slurm, false, listed);

  GpuChoice choice;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const ListedGpu& gpu = listed[places[i]];
    choice.held.push_back(
        {numbers.size() == places.size() ? numbers[i] : gpu.index, gpu.uuid, places[i]});
  }
  if (std::ssize(places) >= plan.gpu_count) return choice;
  choice.problem =
      places.empty() && !listed.empty()
          ? formatted("NVML shows {} cards, and nothing says which are its own.", listed.size())
          : formatted("NVML shows {} of its {}.", places.size(), count_of(plan.gpu_count, "GPU"));
  if (!places.empty()) return choice;
  for (const int number : numbers) choice.held.push_back({number});
  return choice;
}

}  // namespace drover::runner::sampling
