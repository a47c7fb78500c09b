#include "engines/kubernetes/objects/refusals.h"

#include <algorithm>

#include "base/kubernetes_quantity.h"
#include "base/text.h"
#include "engines/kubernetes/objects/pod_merge.h"

namespace drover::engines::kubernetes {
namespace {

constexpr auto npos = std::string_view::npos;

/// Empty if `start` is not there. It goes to the text's end if `end` is not.
std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

bool says(const Error& error, std::string_view words) {
  return error.message.find(words) != npos;
}

/// Without the name of the pod, which was only for the trial.
std::string_view gist_of(std::string_view message) {
  for (const std::string_view lead : {" is invalid: ", " is forbidden: ", " handled as a Pod: "}) {
    if (const auto at = message.find(lead); at != npos) return message.substr(at + lead.size());
  }
  return message;
}

/// Reads "cpu=2,memory=1Gi", in thousandths.
std::map<std::string_view, std::int64_t> amounts_in(std::string_view list) {
  std::map<std::string_view, std::int64_t> amounts;
  for (const std::string_view entry : split(list, ',')) {
    const std::size_t sign = entry.find('=');
    if (sign == npos) continue;
    amounts[entry.substr(0, sign)] =
        parse_kubernetes_quantity(entry.substr(sign + 1), 1000).value_or(INT64_MAX);
  }
  return amounts;
}

/// A value of the wrong type is named by a path with no indexes.
std::string field_with_keys(const FragmentPart& part, std::string_view keys) {
  if (keys.empty()) return part.field;
  const std::size_t dot = std::min(keys.find('.'), keys.size());
  const std::string_view rest = keys.substr(std::min(dot + 1, keys.size()));
  const std::string_view key = keys.substr(0, dot);
  const bool is_list = part.value.kind == Value::Kind::list;
  for (const FragmentPart& item : part.items()) {
    if (!is_list && item.key() != key && !(key == "initContainers" && item.key() == "containers")) {
      continue;
    }
    std::string field = field_with_keys(item, is_list ? keys : rest);
    if (!field.empty()) return field;
  }
  return "";
}

std::string field_of(const Error& refusal, const Value& pod, const FragmentPart& fragment) {
  const std::string_view typed = between(refusal.message, "into Go struct field ", " ");
  if (!typed.empty()) return field_with_keys(fragment, typed.substr(typed.find('.') + 1));
  const std::string path = path_in(refusal);
  return path.empty() ? "" : field_behind(path, pod, fragment);
}

}  // namespace

std::string path_in(const Error& refusal) {
  if (!refusal.field.empty()) return refusal.field;
  return std::string(between(refusal.message, "unknown field \"", "\""));
}

bool fits_quota_later(const Error& refusal) {
  if (says(refusal, "status unknown for quota")) return true;
  if (!says(refusal, "exceeded quota")) return false;
  const auto limits = amounts_in(between(refusal.message, "limited: ", " "));
  return std::ranges::all_of(amounts_in(between(refusal.message, "requested: ", " ")),
                             [&](const auto& wanted) {
                               const auto limit = limits.find(wanted.first);
                               return limit == limits.end() || wanted.second <= limit->second;
                             });
}

Error explain_refusal_of_pod(Error refusal, const Value& pod, const FragmentPart& fragment,
                             const PoolConfig& pool) {
  if (refusal.code == ErrorCode::Unavailable) return refusal;
  const std::string why =
      says(refusal, "unknown field \"")
          ? "Kubernetes has no such field"
          : formatted("Kubernetes refuses it: {}", printable(gist_of(refusal.message)));
  const auto blame = [&](std::string_view field, std::string hint) {
    return fail_field(field, why, std::move(hint), refusal.code).value();
  };
  if (says(refusal, "violates PodSecurity")) {
    return blame("project",
                 formatted("an administrator can make the project's podSecurity, its namespace's "
                           "level and the podTemplate of pool {} agree",
                           pool.name));
  }
  if (says(refusal, " quota") || says(refusal, " usage per ")) {
    return blame("resources", "ask for what the namespace's ResourceQuota and LimitRange allow");
  }
  std::string path;
  std::string remedy = "correct it: `kubectl explain pod --recursive` lists a pod's fields";
  if (says(refusal, "service account")) {
    path = "spec.serviceAccountName";
    remedy = "leave it out, or have that account made in the project's namespace";
  }
  if (says(refusal, "RuntimeClass")) {
    path = "spec.runtimeClassName";
    remedy = "leave it out, or name one that `kubectl get runtimeclass` lists";
  }
  if (refusal.field.empty()) refusal.field = path;

  const FragmentPart pools{pool.pod_template.value, "podTemplate"};
  const std::string own = field_of(refusal, pod, fragment);
  const std::string others = field_of(refusal, pod, pools);
  const auto depth = [](const std::string& field, const FragmentPart& top) {
    return field.empty() ? 0 : field.size() - top.field.size();
  };
  if (depth(own, fragment) > depth(others, pools)) return blame(own, std::move(remedy));
  if (others.empty()) return blame("", "");
  // No field of the workload's is at fault, so the message does not begin with one.
  Error error =
      blame("pools",
            "an administrator must correct the pool's podTemplate in the server's configuration");
  error.message = formatted("pool {} is misconfigured: {}: {}", pool.name, others, why);
  return error;
}

}  // namespace drover::engines::kubernetes
