#pragma once

// Advice as people read it: in the terminal, on the exported page, and in a policy's reasons.

#include "model/hardware_advice.h"

namespace drover::advisor {

inline constexpr std::string_view no_data = "no data";

// Each gives `no_data` for nothing.
std::string number_text(std::optional<double> number);  ///< "0.0273", "27.3", "2,730"
std::string score_text(std::optional<double> score);
std::string money_text(std::optional<Money> amount);
std::string mass_text(std::optional<double> grams);
std::string time_text(std::optional<double> seconds);

/// "2 nodes of 8 GPUs, 2h on H100"
std::string job_text(const JobShape& job);

/// "pool hpc", or "gcp a3-highgpu-8g".
std::string place_text(const HardwareOption& option);

/// "gcp a3-highgpu-8g, H100-80GB, us-west1, spot"
std::string label_of(const HardwareOption& option);

/// The filters, weights and rates of the request; empty if it has none.
std::string conditions_text(const AdviceRequest& request);

std::string citation_text(const Citation& citation);

/// "Ranked by value, in USD"
std::string heading_text(const OptionRanking& ranking);

struct AdviceTable {
  std::vector<std::string> headers;
  std::vector<std::vector<std::string>> rows;
  std::size_t first_number = 0;  ///< The columns from this one to the last but one hold numbers.
};

/// With the job's time, cost and CO2 if any option has a time, and else with those of an hour.
AdviceTable table_of(const OptionRanking& ranking);

/// One figure of an option.
struct FigureLine {
  std::string_view name;
  std::string value;
  const Provenance* provenance;
};
std::vector<FigureLine> figures_of(const HardwareOption& option);

/// Each source that the options cite, with the figures that it gave: "price, power".
std::vector<std::pair<Citation, std::string>> sources_of(const HardwareAdvice& advice);

/// A whole HTML document that needs no other file and runs no script.
std::string page_of(const HardwareAdvice& advice);

}  // namespace drover::advisor
