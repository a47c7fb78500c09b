#pragma once

// The series that are stored. The names are in users' homes, so none may change.

#include <string_view>

namespace drover::telemetry::series {

using Name = const std::string_view;

// Levels of a pod, in cores, bytes and bytes a second.
inline constexpr Name cpus = "cpus";
inline constexpr Name memory = "memory";
inline constexpr Name received = "received";
inline constexpr Name sent = "sent";
inline constexpr Name node_cpus = "node_cpus";
inline constexpr Name node_memory = "node_memory";

// Levels of one of a pod's GPUs, whose index is the label, in the units of protocol::GpuSample.
inline constexpr Name gpu_utilization = "gpu.utilization";
inline constexpr Name gpu_memory_used = "gpu.memory_used";
inline constexpr Name gpu_memory_total = "gpu.memory_total";
inline constexpr Name gpu_watts = "gpu.watts";
inline constexpr Name nvlink_sent = "gpu.nvlink_sent";
inline constexpr Name nvlink_received = "gpu.nvlink_received";
inline constexpr Name gpu_graphics = "gpu.graphics";
inline constexpr Name sm_activity = "gpu.sm_activity";
inline constexpr Name sm_occupancy = "gpu.sm_occupancy";
inline constexpr Name tensor = "gpu.tensor";
inline constexpr Name fp64 = "gpu.fp64";
inline constexpr Name fp32 = "gpu.fp32";
inline constexpr Name fp16 = "gpu.fp16";
inline constexpr Name gpu_memory_bandwidth = "gpu.memory_bandwidth";
inline constexpr Name pcie_sent = "gpu.pcie_sent";
inline constexpr Name pcie_received = "gpu.pcie_received";

// A histogram is the growth of each bucket, cumulative as Prometheus has them. The label is its
// upper bound in seconds, as the shortest text that reads back as that number, or one of these two.
inline constexpr Name last_bucket = "+Inf";
inline constexpr Name sum_of_all = "sum";

// From the gateway, of the workload as a whole. It failed a request with a status of 500 or more,
// its own refusals included, or whose reply was cut by the replica.
inline constexpr Name requests_succeeded = "gateway.succeeded";  ///< Growth.
inline constexpr Name requests_failed = "gateway.failed";        ///< Growth.
inline constexpr Name request_latency = "gateway.latency";       ///< A histogram.
inline constexpr Name first_token = "gateway.first_token";  ///< A histogram, of streamed replies.
inline constexpr Name requests_running = "gateway.running";
inline constexpr Name requests_waiting = "gateway.waiting";
inline constexpr Name replicas_desired = "gateway.desired";
inline constexpr Name replicas_ready = "gateway.ready";

// From a replica's model server, whatever that calls them. Levels:
inline constexpr Name server_running = "server.running";
inline constexpr Name server_waiting = "server.waiting";
inline constexpr Name server_most_requests = "server.most_requests";
inline constexpr Name kv_cache = "server.kv_cache";  ///< Percent.
// Growth:
inline constexpr Name server_succeeded = "server.succeeded";
inline constexpr Name server_failed = "server.failed";
inline constexpr Name prompt_tokens = "server.prompt_tokens";
inline constexpr Name generated_tokens = "server.generated_tokens";
inline constexpr Name prompt_seconds = "server.prompt_seconds";
inline constexpr Name generation_seconds = "server.generation_seconds";
inline constexpr Name decodes = "server.decodes";
// Histograms:
inline constexpr Name server_first_token = "server.first_token";
inline constexpr Name server_latency = "server.latency";
inline constexpr Name queue_time = "server.queue_time";
inline constexpr Name prefill_time = "server.prefill_time";
inline constexpr Name decode_time = "server.decode_time";
inline constexpr Name inter_token = "server.inter_token";

// The topics of notes, besides those of protocol::topic.
inline constexpr Name server_kind = "server";  ///< "vllm", "nim" or "llama.cpp".
inline constexpr Name server_problem = "server_problem";

}  // namespace drover::telemetry::series
