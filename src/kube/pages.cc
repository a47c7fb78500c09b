#include "kube/pages.h"

namespace drover::kube {
namespace {

constexpr auto page_size = "250";
constexpr int most_starts = 3;

Result<std::string> read_once(const std::string& path, const Selection& selection,
                              const PageReader& reader) {
  reader.on_start();
  for (std::string next;;) {
    net::Fields query{{"limit", page_size}};
    if (!next.empty()) query.emplace_back("continue", next);
    Value page = TRY(reader.get(target_of(path, selection, std::move(query))));
    std::string_view kind = value_at(page, "kind").text;
    if (!kind.ends_with("List")) {
      return fail(ErrorCode::Unavailable, formatted("the answer for {} is not a list", path),
                  "check the kubeconfig's `server`");
    }
    kind.remove_suffix(4);
    const Value item_kind = Value::of(kind);
    const Value api_version = Value::of(value_at(page, "apiVersion").text);
    for (Value& item : page.at("items").items) {
      item.set("apiVersion", api_version);
      item.set("kind", item_kind);
      reader.on_item(std::move(item));
    }
    next = value_at(page, "metadata.continue").text;
    if (next.empty()) return value_at(page, "metadata.resourceVersion").text;
  }
}

}  // namespace

std::string target_of(const std::string& path, const Selection& selection, net::Fields more) {
  if (!selection.labels.empty()) more.emplace_back("labelSelector", selection.labels);
  if (!selection.fields.empty()) more.emplace_back("fieldSelector", selection.fields);
  const char mark = path.find('?') == std::string::npos ? '?' : '&';
  return path + mark + net::encode_query(more);
}

Result<std::string> read_pages(const std::string& path, const Selection& selection,
                               const PageReader& reader) {
  for (int start = 1;; ++start) {
    Result<std::string> version = read_once(path, selection, reader);
    if (version || version.error().code != ErrorCode::Conflict) return version;
    if (start == most_starts) return fail(ErrorCode::Unavailable, version.error().message);
  }
}

}  // namespace drover::kube
