#include "advisor/devices.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/format.h"
#include "base/text.h"

namespace drover::advisor {
namespace {

constexpr std::string_view idle_words =
    "nvidia tesla geforce amd instinct gpu blackwell dlc mega chip";
constexpr std::string_view with_several_forms = "p100 v100 a100 a800 h100 h800 h200";
constexpr std::string_view with_several_sizes = "p100 v100 a100 a800";

/// In lower case, with "80 GB" as one word.
std::vector<std::string> words_of(std::string_view name) {
  std::string text = to_lower(name);
  std::ranges::replace_if(text, [](unsigned char c) { return c < 128 && !std::isalnum(c); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) {
    if (word == "gb" && !words.empty()) {
      words.back() += word;
    } else if (!word.empty()) {
      words.emplace_back(word);
    }
  }
  return words;
}

}  // namespace

Device Device::named(std::string_view name) {
  Device device;
  for (const std::string& word : words_of(name)) {
    const auto size = word.ends_with("gb") ? parse_integer(word.substr(0, word.size() - 2))
                                           : std::optional<std::int64_t>();
    if (size) {
      device.memory_gb = static_cast<double>(*size);
    } else if (word.starts_with("sxm")) {
      device.form = "sxm";
    } else if (word == "pcie" || word == "nvl") {
      device.form = word;
    } else if (!word.starts_with("hbm") && !is_among(word, idle_words) &&
               (device.form.empty() || !parse_integer(word))) {  // The 40 of "PCIe 40/80GB".
      device.model += word;
    }
  }
  if (name.find('/') != std::string_view::npos) device.memory_gb.reset();
  if (!is_among(device.model, with_several_forms)) device.form.clear();
  return device;
}

std::string Device::key() const {
  return formatted("{} {} {}", model, form == "sxm" ? "" : form,
                   is_among(model, with_several_sizes) ? memory_gb.value_or(0) : 0);
}

bool Device::is_ambiguous() const {
  return !memory_gb && is_among(model, with_several_sizes);
}

bool Device::is_same_as(const Device& other) const {
  return !model.empty() && model == other.model && key() == other.key() &&
         (!memory_gb || !other.memory_gb || memory_gb == other.memory_gb);
}

bool Device::admits(const Device& other) const {
  Device completed = *this;
  if (form.empty()) completed.form = other.form;
  if (!memory_gb) completed.memory_gb = other.memory_gb;
  return completed.is_same_as(other);
}

}  // namespace drover::advisor
