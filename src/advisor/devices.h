#pragma once

// Tells whether two sources' names mean the same accelerator.

#include <optional>
#include <string>
#include <string_view>

namespace drover::advisor {

struct Device {
  std::string model;  ///< "h100", "rtx4090"
  std::string form;   ///< "sxm", "pcie" or "nvl", if the name says and the model comes in several.
  std::optional<double> memory_gb;

  static Device named(std::string_view name);

  /// Equal for devices whose figures are interchangeable. With no form, the SXM one is meant.
  [[nodiscard]] std::string key() const;

  /// Whether the model is sold with several sizes of memory, and the name gives none.
  [[nodiscard]] bool is_ambiguous() const;

  [[nodiscard]] bool is_same_as(const Device& other) const;

  /// As a filter: "A100" admits every A100, and "A100-80GB" only those known to have 80 GB.
  [[nodiscard]] bool admits(const Device& other) const;
};

}  // namespace drover::advisor
