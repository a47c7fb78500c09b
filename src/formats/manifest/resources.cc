#include "formats/manifest/resources.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats::manifest {
namespace {

constexpr std::int64_t least_cpus = 10;

bool is_gpu(const Value& resource) {
  return resource.key.ends_with("/gpu");
}

/// A limit alone is the request too.
Result<Amount> take_amount(Value& requests, Value& limits, std::string_view key,
                           std::int64_t scale) {
  Amount amount{.request_source = take(requests, key), .limit_source = take(limits, key)};
  if (!is_given(amount.request_source)) amount.request_source = amount.limit_source;
  amount.request = TRY(quantity_in(amount.request_source, scale));
  amount.limit = TRY(quantity_in(amount.limit_source, scale));
  if (amount.limit > 0 && amount.request > amount.limit) {
    return refuse(amount.request_source,
                  "it is over the limit of " + quote(amount.limit_source.text),
                  "lower it, or raise the limit");
  }
  return amount;
}

Result<Amount> take_gpus(Reading& reading, Value& requests, Value& limits) {
  std::string key = "nvidia.com/gpu";
  for (const Value* map : {&requests, &limits}) {
    const auto first = std::ranges::find_if(map->items, is_gpu);
    if (first != map->items.end()) key = first->key;
  }
  Amount gpus = TRY(take_amount(requests, limits, key, 1000));
  if (gpus.limit > gpus.request) {
    return refuse(gpus.request_source, "it differs from the limit", "give GPUs only as a limit");
  }
  if (gpus.request > 0 && key != "nvidia.com/gpu") {
    reading.warn(gpus.request_source, "it is read as GPUs of whatever make the pool has");
  }
  return gpus;
}

/// As Kubernetes counts a pod: what runs together adds up, and an init container runs alone. Only
/// a limit of the main container's makes one for the pod.
Amount total_of(const std::vector<ContainerResources>& containers,
                Amount ContainerResources::* kind) {
  Amount total = containers[0].*kind;
  for (const bool is_init : {false, true}) {
    for (std::size_t i = 1; i < containers.size(); ++i) {
      if (containers[i].is_init != is_init) continue;
      const Amount& own = containers[i].*kind;
      const auto combined = [&](std::int64_t a, std::int64_t b) {
        return is_init ? std::max(a, b) : a + b;
      };
      if (total.request == 0) total.request_source = own.request_source;
      total.request = combined(total.request, own.request);
      if (total.limit > 0) total.limit = combined(total.limit, std::max(own.limit, own.request));
    }
  }
  return total;
}

Result<> read_gpu_part(Value& annotations, Value& resources) {
  const Value fraction = take(annotations, "gpu-fraction");
  const Number memory = TRY(take_number(annotations, "gpu-memory", 1));
  const Number cards = TRY(take_number(annotations, "gpu-fraction-num-devices", 1));
  if (!is_given(fraction) && !memory.count) {
    if (!cards.count) return {};
    return refuse(cards.source, "it counts parts of GPUs, and none is asked for",
                  "add the annotation gpu-fraction or gpu-memory");
  }
  if (resources.find("gpus") != nullptr) {
    return refuse(is_given(fraction) ? fraction : memory.source, "the pod also asks for whole GPUs",
                  "keep one of the two");
  }
  put(resources, "gpus", cards.value());
  if (memory.count) {
    put(resources, "gpuMemory", placed(memory.source, to_value(mebibytes(*memory.count))));
  }
  if (!is_given(fraction)) return {};
  const Milli part{TRY(quantity_in(fraction, 1000))};
  if (part == Milli{} || part > whole(1)) {
    return refuse(fraction, "it must be over 0, and at most 1", "give a part, such as \"0.5\"");
  }
  put(resources, cards.count || memory.count ? "gpuFraction" : "gpus",
      placed(fraction, to_value(part)));
  return {};
}

}  // namespace

bool asks_for_gpus(const Value& container) {
  return std::ranges::any_of(value_at(container, "resources.limits").items, is_gpu) ||
         std::ranges::any_of(value_at(container, "resources.requests").items, is_gpu);
}

Result<ContainerResources> take_resources(Reading& reading, Value& container) {
  Value resources = TRY(take_map(container, "resources"));
  Value requests = TRY(take_map(resources, "requests"));
  Value limits = TRY(take_map(resources, "limits"));
  ContainerResources own{.source = placed(resources, {})};
  own.cpu = TRY(take_amount(requests, limits, "cpu", 1000));
  own.memory = TRY(take_amount(requests, limits, "memory", 1));
  own.gpus = TRY(take_gpus(reading, requests, limits));
  for (const Value& item : resources.items) {
    if (item.key == "claims") continue;
    return refuse(item, "unknown field", "put it under requests or limits");
  }
  for (const Value* map : {&requests, &limits}) {
    for (const Value& item : map->items) {
      TRY(quantity_in(item, 1));
      if (item.key.find_first_of("/-") != std::string::npos) continue;
      return refuse(item, "there is no such resource",
                    suggest(item.key, {"cpu", "memory", "nvidia.com/gpu", "ephemeral-storage"}));
    }
  }
  put(resources, "requests", std::move(requests));
  put(resources, "limits", std::move(limits));
  put(container, "resources", std::move(resources));
  return own;
}

Result<Value> resources_of_pod(Reading& reading, const std::vector<ContainerResources>& containers,
                               Value& annotations) {
  for (std::size_t i = 1; i < containers.size(); ++i) {
    const ContainerResources& own = containers[i];
    if (own.cpu.limit == 0 && own.memory.limit == 0 && own.gpus.request == 0) continue;
    reading.warn(own.source, "these count towards the pod's, and are no limits for this container");
  }
  Amount cpu = total_of(containers, &ContainerResources::cpu);
  const Amount memory = total_of(containers, &ContainerResources::memory);
  const Amount gpus = total_of(containers, &ContainerResources::gpus);
  for (std::int64_t* amount : {&cpu.request, &cpu.limit}) {
    if (*amount > 0) *amount = std::max(*amount, least_cpus);
  }
  const auto is_open = [](const Amount& amount) { return amount.request > 0 && amount.limit == 0; };
  const bool is_burstable = is_open(cpu) || is_open(memory);

  Value resources = placed(containers[0].source, Value::map());
  const auto write = [&]<class Unit>(const char* key, const char* limit_key, const Amount& amount,
                                     Unit /*unit*/) {
    if (amount.request > 0) {
      put(resources, key, placed(amount.request_source, to_value(Unit{amount.request})));
    }
    if (limit_key != nullptr && amount.limit > 0 &&
        (is_burstable || amount.limit != amount.request)) {
      put(resources, limit_key, placed(amount.limit_source, to_value(Unit{amount.limit})));
    }
  };
  write("gpus", nullptr, gpus, Milli{});
  write("cpus", "cpuLimit", cpu, Milli{});
  write("memory", "memoryLimit", memory, Bytes{});
  if (is_burstable) resources.add("burstable", Value::boolean(true));
  TRY(read_gpu_part(annotations, resources));
  return resources;
}

}  // namespace drover::formats::manifest
