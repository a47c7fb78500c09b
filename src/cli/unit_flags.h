#pragma once

// The flags that projects and departments share.

#include "base/mapping.h"
#include "base/text.h"
#include "cli/command.h"
#include "model/config.h"

namespace drover::cli {

/// A flag's value for a merge patch: null for `none`. One that is no T is wrong usage.
template <class T>
Result<Value> value_or_none(Invocation& invocation, std::string_view flag) {
  const std::string text = invocation.value(flag);
  if (text == "none") return Value{};
  if (const Result<T> parsed = from_value<T>(Value::of(text)); !parsed) {
    return invocation.misuse_of(flag, parsed.error());
  }
  return Value::of(text);
}

/// What a flag lists with commas, over all its uses. One that is no T is wrong usage.
template <class T>
Result<std::vector<T>> list_flag(Invocation& invocation, std::string_view flag) {
  std::vector<T> items;
  for (const std::string& text : invocation.values(flag)) {
    for (const std::string_view word : split(text, ',')) {
      Result<T> item = from_value<T>(Value::of(std::string(trim(word))));
      if (!item) return invocation.misuse_of(flag, item.error());
      items.push_back(std::move(*item));
    }
  }
  return items;
}

/// Quotas, limits, --pool, --weight and --rank, followed by `more`.
std::vector<Flag> unit_flags(const std::vector<Flag>& more = {});

/// What those flags and --department say, as a merge patch.
Result<Value> unit_patch(Invocation& invocation);

/// The same, for an update, which must change something.
Result<Value> unit_changes(Invocation& invocation);

/// What --role says, if it is given. `noun` is "project" or "department".
Result<std::optional<ProjectRole>> role_flag(Invocation& invocation, const std::string& noun);

/// Points the server's refusal at the flag that gave its field, if one did.
Error blame_unit_flag(Error error, const Invocation& invocation);

}  // namespace drover::cli
