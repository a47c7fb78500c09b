#pragma once

// A model server's page of metrics, under the names of telemetry/series_names.h.

#include <map>
#include <string>
#include <string_view>

namespace drover::monitor {

namespace server_name {
inline constexpr std::string_view vllm = "vllm";
inline constexpr std::string_view nim = "nim";
inline constexpr std::string_view llama = "llama.cpp";
}  // namespace server_name

inline constexpr std::size_t most_buckets = 64;
inline constexpr std::size_t most_label_sets = 2048;

/// A counter or a histogram, with one set of labels.
struct Count {
  double total = 0;                  ///< Of a histogram, the sum.
  std::map<double, double> buckets;  ///< Cumulative, by upper bound. The last bound is infinite.
};

/// By series, and by a hash of the labels.
using Counts = std::map<std::pair<std::string_view, std::size_t>, Count>;

struct ServerPage {
  std::string_view server;   ///< Empty if it is none that is known.
  bool has_figures = false;  ///< Of any name.
  std::map<std::string_view, double> levels;
  Counts counts;
  std::string problem;  ///< What was left out, as a phrase that follows the page's name.
};

/// Where a server has a figure under two names, it takes only the newer.
ServerPage read_server_page(std::string_view text);

}  // namespace drover::monitor
