#include "model/outputs.h"

#include <algorithm>

#include "base/glob.h"
#include "base/text.h"

namespace drover {
namespace {

constexpr std::size_t most_patterns = 100;
constexpr std::size_t longest_pattern = 1024;

Result<> check_pattern(const std::string& field, const std::string& pattern) {
  const auto refuse = [&](std::string_view fault, const std::string& hint) {
    return fail_field(field, formatted("{} {}", quote(pattern), fault), hint);
  };
  const std::vector<std::string> names = names_along(pattern);
  if (pattern.size() > longest_pattern || printable(pattern) != pattern || names.empty()) {
    return refuse("is no pattern of file names", "write one such as results/*.csv or **/*.png");
  }
  if (pattern.starts_with('/') || std::ranges::count(names, "..") > 0) {
    return refuse("leads outside the working directory", "write it relative to that directory");
  }
  if (pattern.starts_with('!')) {
    return refuse("would leave files out, which a pattern cannot", "list what to keep");
  }
  if (const auto brace = pattern.find('{');
      brace != std::string::npos && pattern.find(',', brace) != std::string::npos) {
    return refuse("has braces, which are not expanded", "give each pattern by itself");
  }
  if (pattern.find("${") != std::string::npos) {
    return refuse("has a variable, which is not filled in", "write * in its place");
  }
  for (const std::string& name : names) {
    if (name == any_depth || name.find(any_depth) == std::string::npos) continue;
    return refuse("has ** within a name", "put it between slashes, as in **/*.csv");
  }
  return {};
}

}  // namespace

Result<> check_outputs(const WorkloadSpec& spec) {
  if (spec.outputs.empty()) return {};
  if (spec.outputs.size() > most_patterns) {
    return fail_field("outputs", formatted("there are more than {} patterns", most_patterns),
                      "use * and **, or name a directory");
  }
  for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
    TRY(check_pattern(formatted("outputs[{}]", i), spec.outputs[i]));
  }
  if (spec.type == WorkloadType::inference) {
    return fail_field("outputs", "a service has no end at which to remove files", "leave it out");
  }
  return {};
}

Result<> check_outputs_place(const WorkloadSpec& spec, const Handover& handover) {
  if (spec.outputs.empty() || spec.sweep || has_no_volume(handover)) return {};
  if (spec.array) {
    return fail_field("outputs", "an array's runs share one directory, so none may remove files",
                      "use a sweep, whose runs each have their own");
  }
  if (spec.work_dir.empty()) return {};
  return fail_field("outputs",
                    formatted("it would run in {}, and Drover removes nothing from a directory of "
                              "yours",
                              quote(spec.work_dir)),
                    "give it inputs, so that it has a directory of its own, or leave outputs out");
}

}  // namespace drover
