#include <algorithm>

#include "base/text.h"
#include "model/data_source.h"
#include "model/pod_features.h"

namespace drover {

Result<> check_data_source_name(std::string_view field, std::string_view name) {
  constexpr std::size_t longest = 63;
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  };
  if (!name.empty() && name.size() <= longest && !name.starts_with('-') && !name.ends_with('-') &&
      std::ranges::all_of(name, is_allowed)) {
    return {};
  }
  return fail_field(
      field, name.empty() ? "it is missing" : quote(name) + " cannot be a data source's name",
      name.starts_with('/')
          ? "make a data source of the path with `drover data-source create NAME --host-path PATH`"
          : formatted("use up to {} small letters, digits and -, as in imagenet-1k", longest));
}

Result<> check_data_sources(const WorkloadSpec& spec) {
  const std::vector<std::string>& names = spec.data_sources;
  if (names.size() > limits::data_sources_of_workload) {
    return fail_field("dataSources",
                      formatted("a workload may have {}", limits::data_sources_of_workload),
                      "name fewer");
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string field = formatted("dataSources[{}]", i);
    TRY(check_data_source_name(field, names[i]));
    if (std::ranges::find(names, names[i]) - names.begin() < static_cast<std::ptrdiff_t>(i)) {
      return fail_field(field, quote(names[i]) + " is named twice", "remove one");
    }
  }
  return {};
}

}  // namespace drover
