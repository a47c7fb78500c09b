#include "monitor/server_page.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/format.h"
#include "base/text.h"
#include "telemetry/prometheus_text.h"
#include "telemetry/series_names.h"

namespace drover::monitor {
namespace {

namespace series = telemetry::series;
using telemetry::PageLine;

/// So that no sum of them overflows.
constexpr double largest_value = 1e18;

/// `successes` and `failures` are a counter's parts by `finished_reason`. A `share` is from 0 to 1.
enum class Form : std::uint8_t { level, share, counter, successes, failures, histogram };

struct Rule {
  std::string_view series;
  Form form;
  std::string_view name;
};

/// Of those for one series, the first that the page has is taken.
constexpr Rule rules[] = {
    {series::server_running, Form::level, "vllm:num_requests_running"},
    {series::server_waiting, Form::level, "vllm:num_requests_waiting"},
    {series::kv_cache, Form::share, "vllm:kv_cache_usage_perc"},
    {series::kv_cache, Form::share, "vllm:gpu_cache_usage_perc"},
    {series::prompt_tokens, Form::counter, "vllm:prompt_tokens_total"},
    {series::generated_tokens, Form::counter, "vllm:generation_tokens_total"},
    {series::server_succeeded, Form::successes, "vllm:request_success_total"},
    {series::server_failed, Form::failures, "vllm:request_success_total"},
    {series::server_first_token, Form::histogram, "vllm:time_to_first_token_seconds"},
    {series::server_latency, Form::histogram, "vllm:e2e_request_latency_seconds"},
    {series::inter_token, Form::histogram, "vllm:inter_token_latency_seconds"},
    {series::inter_token, Form::histogram, "vllm:time_per_output_token_seconds"},
    {series::queue_time, Form::histogram, "vllm:request_queue_time_seconds"},
    {series::queue_time, Form::histogram, "vllm:time_in_queue_requests"},
    {series::prefill_time, Form::histogram, "vllm:request_prefill_time_seconds"},
    {series::decode_time, Form::histogram, "vllm:request_decode_time_seconds"},

    {series::server_running, Form::level, "num_requests_running"},
    {series::server_waiting, Form::level, "num_requests_waiting"},
    {series::server_most_requests, Form::level, "num_request_max"},
    {series::kv_cache, Form::share, "kv_cache_usage_perc"},
    {series::kv_cache, Form::share, "gpu_cache_usage_perc"},
    {series::prompt_tokens, Form::counter, "prompt_tokens_total"},
    {series::generated_tokens, Form::counter, "generation_tokens_total"},
    {series::server_succeeded, Form::successes, "request_success_total"},
    {series::server_succeeded, Form::successes, "request_finish_total"},
    {series::server_failed, Form::counter, "request_failure_total"},
    {series::server_failed, Form::failures, "request_finish_total"},
    {series::server_failed, Form::failures, "request_success_total"},
    {series::server_first_token, Form::histogram, "time_to_first_token_seconds"},
    {series::server_latency, Form::histogram, "e2e_request_latency_seconds"},
    {series::inter_token, Form::histogram, "inter_token_latency_seconds"},
    {series::inter_token, Form::histogram, "time_per_output_token_seconds"},

    {series::server_running, Form::level, "llamacpp:requests_processing"},
    {series::server_waiting, Form::level, "llamacpp:requests_deferred"},
    {series::kv_cache, Form::share, "llamacpp:kv_cache_usage_ratio"},
    {series::prompt_tokens, Form::counter, "llamacpp:prompt_tokens_total"},
    {series::prompt_seconds, Form::counter, "llamacpp:prompt_seconds_total"},
    {series::generated_tokens, Form::counter, "llamacpp:tokens_predicted_total"},
    {series::generation_seconds, Form::counter, "llamacpp:tokens_predicted_seconds_total"},
    {series::decodes, Form::counter, "llamacpp:n_decode_total"},
};

std::size_t hash_of_labels(const PageLine& line) {
  const std::hash<std::string_view> hash;
  std::size_t sum = 0;
  for (const auto& [name, value] : line.labels) {
    if (name != "le") sum += (hash(name) | 1U) * hash(value);
  }
  return sum;
}

double value_for(const Rule& rule, const PageLine& line) {
  if (rule.form == Form::share) return 100 * std::min(line.value, 1.0);
  if (rule.form != Form::successes && rule.form != Form::failures) return line.value;
  const bool has_failed = is_among(line.label("finished_reason"), "abort error");
  return has_failed == (rule.form == Form::failures) ? line.value : 0;
}

bool is_whole_histogram(const Count& count) {
  return !count.buckets.empty() && std::isinf(count.buckets.rbegin()->first) &&
         std::ranges::is_sorted(count.buckets, {}, &std::pair<const double, double>::second);
}

class PageReader {
 public:
  ServerPage read(std::string_view text) && {
    // A number that was cut short would look like a reset.
    const std::size_t whole = text.rfind('\n') + 1;
    const auto bad = telemetry::read_prometheus_text(text.substr(0, whole),
                                                     [this](const PageLine& line) { take(line); });
    if (bad.count > 0) complain(formatted("is not in Prometheus' format at line {}", bad.first));
    if (!trim(text.substr(whole)).empty()) complain("ends in the middle of a line");
    for (std::size_t i = 0; i < std::size(rules); ++i) {
      if (!found_[i].sets.empty()) recognise(rules[i]);
    }
    if (!page_.server.empty()) gather();
    return std::move(page_);
  }

 private:
  struct Found {
    std::map<std::size_t, Count> sets;
    bool is_spoilt = false;
  };

  void complain(std::string problem) {
    if (page_.problem.empty()) page_.problem = std::move(problem);
  }

  void take(const PageLine& line) {
    page_.has_figures = true;
    for (std::size_t i = 0; i < std::size(rules); ++i) {
      const Rule& rule = rules[i];
      if (found_[i].is_spoilt || !line.name.starts_with(rule.name)) continue;
      const std::string_view suffix = line.name.substr(rule.name.size());
      const bool fits =
          rule.form == Form::histogram ? suffix == "_bucket" || suffix == "_sum" : suffix.empty();
      if (!fits) continue;
      const std::string flaw = add(rule, line, suffix == "_bucket", found_[i]);
      if (flaw.empty()) continue;
      found_[i].is_spoilt = true;
      complain(formatted("has {} in {}", flaw, rule.name));
    }
  }

  /// Gives what is wrong with the line, if anything is.
  std::string add(const Rule& rule, const PageLine& line, bool is_bucket, Found& found) {
    const auto [entry, is_new] = found.sets.try_emplace(hash_of_labels(line));
    if (is_new) ++label_sets_;
    if (label_sets_ > most_label_sets) {
      label_sets_ -= found.sets.size();
      return "too many sets of labels";
    }
    if (std::isnan(line.value) || line.value < 0 || line.value > largest_value) {
      return formatted("the value {}", line.value);
    }
    Count& count = entry->second;
    if (!is_bucket) {
      count.total = value_for(rule, line);
      return {};
    }
    double bound = 0;
    if (!telemetry::read_prometheus_number(line.label("le"), bound) || std::isnan(bound) ||
        std::signbit(bound)) {
      return "a bucket with no proper bound";
    }
    count.buckets[bound] = line.value;
    return count.buckets.size() > most_buckets ? formatted("over {} buckets", most_buckets) : "";
  }

  /// Any program may have a `request_success_total`, so NIM's counters alone do not show it.
  void recognise(const Rule& rule) {
    if (rule.name.starts_with("vllm:")) {
      page_.server = server_name::vllm;
    } else if (rule.name.starts_with("llamacpp:")) {
      page_.server = server_name::llama;
    } else if (rule.form == Form::level || rule.form == Form::share) {
      page_.server = server_name::nim;
    }
  }

  void gather() {
    std::map<std::string_view, std::size_t> chosen;
    for (std::size_t i = 0; i < std::size(rules); ++i) {
      if (!found_[i].sets.empty()) chosen.emplace(rules[i].series, i);
    }
    for (const auto& [name, number] : chosen) {
      const Rule& rule = rules[number];
      if (found_[number].is_spoilt) continue;
      auto& sets = found_[number].sets;
      for (auto& [labels, count] : sets) {
        if (rule.form == Form::level) {
          page_.levels[name] += count.total;
        } else if (rule.form == Form::share) {
          page_.levels[name] += count.total / static_cast<double>(sets.size());
        } else if (rule.form == Form::histogram && !is_whole_histogram(count)) {
          complain(formatted("has buckets that do not add up in {}", rule.name));
        } else {
          page_.counts.emplace(std::pair(name, labels), std::move(count));
        }
      }
    }
  }

  ServerPage page_;
  std::array<Found, std::size(rules)> found_;
  std::size_t label_sets_ = 0;
};

}  // namespace

ServerPage read_server_page(std::string_view text) {
  return PageReader().read(text);
}

}  // namespace drover::monitor
