#include "telemetry/catalogue.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "protocol/samples.h"
#include "telemetry/series_names.h"

namespace drover::telemetry {
namespace {

using enum Formula;
using Unit = MetricUnit;
namespace topic = protocol::topic;

constexpr double to_milliseconds = 1000;
constexpr double to_ratio = 0.01;

Metric held_as(std::string type, std::string_view title, Basis basis) {
  return {.type = std::move(type), .title = title, .formula = held, .basis = basis};
}

Metric per_gpu(const std::string& type, std::string_view name, Basis basis = Basis::none) {
  return {type + "_PER_GPU", "", each_gpu, name, "", basis};
}

Metric percentiles_of(const std::string& type, std::string_view name, double middle = 0.95,
                      double scale = 1) {
  return {type + "_PERCENTILES", "",    percentiles,        name, "",
          Basis::none,           scale, {0.5, middle, 0.99}};
}

/// Fills a view, a chart at a time.
struct ViewMaker {
  ViewPlan view;

  void chart(std::string_view id, std::string_view title, Unit unit, std::string_view source) {
    view.charts.push_back({formatted("{}/{}", view.name, id), title, unit, source, {}, view.name});
  }
  void line(Metric metric) { view.charts.back().metrics.push_back(std::move(metric)); }
};

void add_gpu_charts(ViewMaker& add) {
  add.chart("gpu", "GPU utilisation", Unit::percent, topic::gpu);
  add.line({"GPU_UTILIZATION", "Average", mean, series::gpu_utilization});
  add.line(per_gpu("GPU_UTILIZATION", series::gpu_utilization));
  add.chart("gpu-memory-utilization", "GPU memory utilisation", Unit::percent, topic::gpu);
  add.line(
      {"GPU_MEMORY_UTILIZATION", "Average", mean, series::gpu_memory_used, "", Basis::card_memory});
  add.line(per_gpu("GPU_MEMORY_UTILIZATION", series::gpu_memory_used, Basis::card_memory));
  add.chart("gpu-memory", "GPU memory usage", Unit::bytes, topic::gpu);
  add.line({"GPU_MEMORY_USAGE_BYTES", "Used", sum, series::gpu_memory_used});
  add.line({"GPU_MEMORY_REQUEST_BYTES", "Request", sum, series::gpu_memory_total, "",
            Basis::card_request});
  add.line(per_gpu("GPU_MEMORY_USAGE_BYTES", series::gpu_memory_used));
  add.chart("gpu-power", "GPU power", Unit::watts, topic::gpu);
  add.line({"GPU_POWER_WATTS", "Total", sum, series::gpu_watts, "", Basis::card_share});
  add.line(per_gpu("GPU_POWER_WATTS", series::gpu_watts));
  add.chart("nvlink", "NVLink bandwidth total", Unit::bytes_per_second, topic::nvlink);
  add.line({"NVLINK_BANDWIDTH_TOTAL", "Sent and received", sum, series::nvlink_sent,
            series::nvlink_received});
}

ViewPlan resources() {
  ViewMaker add{{"resources", "Resource utilisation"}};
  add_gpu_charts(add);
  add.chart("cpu-utilization", "CPU compute utilisation", Unit::percent, topic::cpu);
  add.line({"CPU_UTILIZATION", "", fullness, series::cpus, series::node_cpus, Basis::cpus});
  add.chart("cpu", "CPU usage", Unit::cores, topic::cpu);
  add.line({"CPU_USAGE_CORES", "Used", sum, series::cpus});
  add.line(held_as("CPU_REQUEST_CORES", "Request", Basis::cpus));
  add.line(held_as("CPU_LIMIT_CORES", "Limit", Basis::cpu_limit));
  add.chart("memory-utilization", "CPU memory utilisation", Unit::percent, topic::memory);
  add.line(
      {"CPU_MEMORY_UTILIZATION", "", fullness, series::memory, series::node_memory, Basis::memory});
  add.chart("memory", "CPU memory usage", Unit::bytes, topic::memory);
  add.line({"CPU_MEMORY_USAGE_BYTES", "Used", sum, series::memory});
  add.line(held_as("CPU_MEMORY_REQUEST_BYTES", "Request", Basis::memory));
  add.line(held_as("CPU_MEMORY_LIMIT_BYTES", "Limit", Basis::memory_limit));
  add.chart("network", "Network", Unit::bytes_per_second, topic::network);
  add.line({"NETWORK_RECEIVED_BANDWIDTH", "Received", sum, series::received});
  add.line({"NETWORK_TRANSMITTED_BANDWIDTH", "Sent", sum, series::sent});
  add.chart("gpu-allocation", "GPU allocation", Unit::gpus, origin::records);
  add.line(held_as("GPU_ALLOCATION", "Allocated", Basis::gpus));
  add.chart("pods", "Pods", Unit::pods, origin::records);
  add.line(held_as("RUNNING_POD_COUNT", "Running", Basis::running_pods));
  add.line(held_as("POD_COUNT", "Placed", Basis::pods));
  return std::move(add.view);
}

ViewPlan profiling() {
  ViewMaker add{{"profiling", "GPU profiling"}};
  const auto share = [&](const char* id, const char* title, const char* type,
                         std::string_view name) {
    add.chart(id, title, Unit::percent, topic::profiling);
    add.line(per_gpu(type, name));
  };
  share("graphics", "Graphics engine activity", "GPU_GRAPHICS_ENGINE_ACTIVITY",
        series::gpu_graphics);
  share("sm-activity", "SM activity", "GPU_SM_ACTIVITY", series::sm_activity);
  share("sm-occupancy", "SM occupancy", "GPU_SM_OCCUPANCY", series::sm_occupancy);
  share("tensor", "Tensor activity", "GPU_TENSOR_ACTIVITY", series::tensor);
  share("fp64", "FP64 engine activity", "GPU_FP64_ENGINE_ACTIVITY", series::fp64);
  share("fp32", "FP32 engine activity", "GPU_FP32_ENGINE_ACTIVITY", series::fp32);
  share("fp16", "FP16 engine activity", "GPU_FP16_ENGINE_ACTIVITY", series::fp16);
  share("memory-bandwidth", "Memory bandwidth utilisation", "GPU_MEMORY_BANDWIDTH_UTILIZATION",
        series::gpu_memory_bandwidth);
  add.chart("pcie-sent", "PCIe sent", Unit::bytes_per_second, topic::profiling);
  add.line(per_gpu("GPU_PCIE_TRANSMITTED_BANDWIDTH", series::pcie_sent));
  add.chart("pcie-received", "PCIe received", Unit::bytes_per_second, topic::profiling);
  add.line(per_gpu("GPU_PCIE_RECEIVED_BANDWIDTH", series::pcie_received));
  add.chart("nvlink-sent", "NVLink sent", Unit::bytes_per_second, topic::nvlink);
  add.line(per_gpu("GPU_NVLINK_TRANSMITTED_BANDWIDTH", series::nvlink_sent));
  add.chart("nvlink-received", "NVLink received", Unit::bytes_per_second, topic::nvlink);
  add.line(per_gpu("GPU_NVLINK_RECEIVED_BANDWIDTH", series::nvlink_received));
  return std::move(add.view);
}

ViewPlan inference() {
  ViewMaker add{{"inference", "Inference"}};
  const auto timing = [&](const char* id, const char* title, const char* type,
                          std::string_view name) {
    add.chart(id, title, Unit::milliseconds, origin::gateway);
    add.line({type, "Mean", average, name, "", Basis::none, to_milliseconds});
    add.line(percentiles_of(type, name, 0.95, to_milliseconds));
  };
  add.chart("throughput", "Throughput", Unit::requests_per_second, origin::gateway);
  add.line({"THROUGHPUT", "Requests", sum, series::requests_succeeded, series::requests_failed});
  timing("latency", "Latency", "LATENCY", series::request_latency);
  timing("first-token", "Time to first token", "TIME_TO_FIRST_TOKEN", series::first_token);
  add.chart("success-rate", "Success rate", Unit::percent, origin::gateway);
  add.line(
      {"SUCCESS_RATE", "Succeeded", success, series::requests_succeeded, series::requests_failed});
  add.chart("concurrency", "Request concurrency by status", Unit::requests, origin::gateway);
  add.line({"REQUESTS_RUNNING", "Running", sum, series::requests_running});
  add.line({"REQUESTS_WAITING", "Waiting", sum, series::requests_waiting});
  add.chart("requests", "Request count by status", Unit::requests, origin::gateway);
  add.line({"REQUEST_SUCCESS_TOTAL", "Succeeded", total, series::requests_succeeded});
  add.line({"REQUEST_FAILURE_TOTAL", "Failed", total, series::requests_failed});
  add.chart("replicas", "Replicas", Unit::replicas, origin::gateway);
  add.line({"ACTUAL_REPLICAS", "Actual", sum, series::replicas_ready});
  add.line({"DESIRED_REPLICAS", "Desired", sum, series::replicas_desired});
  return std::move(add.view);
}

void add_concurrency(ViewMaker& add, std::string running, std::string waiting) {
  add.chart("concurrency", "Request concurrency by status", Unit::requests, origin::server);
  add.line({std::move(running), "Running", sum, series::server_running});
  add.line({std::move(waiting), "Waiting", sum, series::server_waiting});
}

void add_counts(ViewMaker& add, const std::string& prefix) {
  add.chart("requests", "Request count by status", Unit::requests, origin::server);
  add.line({prefix + "REQUEST_SUCCESS_TOTAL", "Succeeded", total, series::server_succeeded});
  add.line({prefix + "REQUEST_FAILURE_TOTAL", "Failed", total, series::server_failed});
}

void add_cache(ViewMaker& add, std::string type) {
  add.chart("kv-cache", "GPU KV cache utilisation", Unit::ratio, origin::server);
  add.line({std::move(type), "In use", mean, series::kv_cache, "", Basis::none, to_ratio});
}

void add_tokens(ViewMaker& add, const std::string& prefix) {
  add.chart("tokens", "Token throughput", Unit::tokens_per_second, origin::server);
  add.line({prefix + "PROMPT_TOKENS_PER_SECOND", "Prompt", sum, series::prompt_tokens});
  add.line({prefix + "GENERATION_TOKENS_PER_SECOND", "Generation", sum, series::generated_tokens});
}

void add_latencies(ViewMaker& add, const std::string& prefix, double middle) {
  const std::string first_token = prefix + "TIME_TO_FIRST_TOKEN_SECONDS";
  const std::string latency = prefix + "E2E_REQUEST_LATENCY_SECONDS";
  add.chart("first-token", "Time to first token", Unit::requests, origin::server);
  add.line({first_token, "", histogram, series::server_first_token});
  add.chart("first-token-percentiles", "Time to first token by percentiles", Unit::seconds,
            origin::server);
  add.line(percentiles_of(first_token, series::server_first_token, middle));
  add.chart("latency", "End-to-end request latency", Unit::requests, origin::server);
  add.line({latency, "", histogram, series::server_latency});
  add.chart("latency-percentiles", "End-to-end request latency by percentiles", Unit::seconds,
            origin::server);
  add.line(percentiles_of(latency, series::server_latency, middle));
}

ViewPlan nim() {
  ViewMaker add{{"nim", "NVIDIA NIM"}};
  add_concurrency(add, "NIM_NUM_REQUESTS_RUNNING", "NIM_NUM_REQUESTS_WAITING");
  add.line({"NIM_NUM_REQUEST_MAX", "Most allowed", sum, series::server_most_requests});
  add_counts(add, "NIM_");
  add_latencies(add, "NIM_", 0.9);
  add_cache(add, "NIM_GPU_CACHE_USAGE_PERC");
  return std::move(add.view);
}

ViewPlan vllm() {
  ViewMaker add{{"vllm", "vLLM"}};
  add_concurrency(add, "VLLM_NUM_REQUESTS_RUNNING", "VLLM_NUM_REQUESTS_WAITING");
  add_counts(add, "VLLM_");
  add.chart("success-rate", "Request success rate", Unit::percent, origin::server);
  add.line({"VLLM_REQUEST_SUCCESS_RATE", "Succeeded", success, series::server_succeeded,
            series::server_failed});
  add_cache(add, "VLLM_KV_CACHE_USAGE_PERC");
  add_tokens(add, "VLLM_");
  add_latencies(add, "VLLM_", 0.95);
  add.chart("queue-time", "Queue time percentiles", Unit::seconds, origin::server);
  add.line(percentiles_of("VLLM_REQUEST_QUEUE_TIME_SECONDS", series::queue_time));
  // The phases differ a hundredfold, so each has an axis of its own.
  add.chart("prefill", "Latency phase breakdown: prefill", Unit::seconds, origin::server);
  add.line(percentiles_of("VLLM_REQUEST_PREFILL_TIME_SECONDS", series::prefill_time));
  add.chart("decode", "Latency phase breakdown: decode", Unit::seconds, origin::server);
  add.line(percentiles_of("VLLM_REQUEST_DECODE_TIME_SECONDS", series::decode_time));
  add.chart("inter-token", "Latency phase breakdown: inter-token", Unit::seconds, origin::server);
  add.line(percentiles_of("VLLM_INTER_TOKEN_LATENCY_SECONDS", series::inter_token));
  return std::move(add.view);
}

ViewPlan llama_cpp() {
  ViewMaker add{{"llama.cpp", "llama.cpp"}};
  add_concurrency(add, "LLAMACPP_REQUESTS_PROCESSING", "LLAMACPP_REQUESTS_DEFERRED");
  add_tokens(add, "LLAMACPP_");
  add.chart("token-count", "Token count", Unit::tokens, origin::server);
  add.line({"LLAMACPP_PROMPT_TOKENS_TOTAL", "Prompt", total, series::prompt_tokens});
  add.line({"LLAMACPP_GENERATION_TOKENS_TOTAL", "Generation", total, series::generated_tokens});
  add.chart("speed", "Speed while working", Unit::tokens_per_second, origin::server);
  add.line(
      {"LLAMACPP_PROMPT_SPEED", "Prompt", quotient, series::prompt_tokens, series::prompt_seconds});
  add.line({"LLAMACPP_GENERATION_SPEED", "Generation", quotient, series::generated_tokens,
            series::generation_seconds});
  add.chart("decodes", "Batches decoded", Unit::per_second, origin::server);
  add.line({"LLAMACPP_DECODES_PER_SECOND", "Batches", sum, series::decodes});
  add_cache(add, "LLAMACPP_KV_CACHE_USAGE_RATIO");
  return std::move(add.view);
}

bool has_name(std::span<const std::string> names, std::string_view name) {
  return std::ranges::count(names, to_lower(name), to_lower) > 0;
}

Result<> check_names(std::span<const std::string> views, std::span<const std::string> types) {
  std::vector<std::string> view_names;
  std::vector<std::string> type_names;
  view_names.reserve(all_views().size());
  for (const ViewPlan& view : all_views()) {
    view_names.emplace_back(view.name);
    for (const ChartPlan& chart : view.charts) {
      for (const Metric& metric : chart.metrics) type_names.push_back(metric.type);
    }
  }
  for (const std::string& view : views) {
    if (has_name(view_names, view)) continue;
    return fail_field("view", quote(view) + " is not a view", suggest(view, view_names));
  }
  for (const std::string& type : types) {
    if (has_name(type_names, type)) continue;
    const auto close = nearest(type, type_names);
    return fail_field("metricType", quote(type) + " is not a metric type",
                      close ? formatted("did you mean {}?", *close)
                            : "ask for a view instead; its charts list their types");
  }
  return {};
}

}  // namespace

const std::vector<ViewPlan>& all_views() {
  static const std::vector<ViewPlan> views{resources(), profiling(), inference(),
                                           nim(),       vllm(),      llama_cpp()};
  return views;
}

Result<std::vector<ChartPlan>> choose_charts(std::span<const std::string> views,
                                             std::span<const std::string> types) {
  TRY(check_names(views, types));
  std::vector<ChartPlan> chosen;
  for (const ViewPlan& view : all_views()) {
    for (ChartPlan chart : view.charts) {
      std::erase_if(chart.metrics, [&](const Metric& metric) {
        return !has_name(views, view.name) && !has_name(types, metric.type);
      });
      if (!chart.metrics.empty()) chosen.push_back(std::move(chart));
    }
  }
  return chosen;
}

}  // namespace drover::telemetry
