#include "kube/kubeconfig_files.h"

#include <algorithm>
#include <filesystem>

#include "base/base64.h"
#include "base/json.h"
#include "base/text.h"
#include "base/yaml.h"
#include "os/file.h"

namespace drover::kube {
namespace {

constexpr std::size_t largest_file = 16U << 20U;

/// The place is in the message, since this reaches people as a pool's trouble too.
Failure fail_at(const std::string& file, int line, std::string_view why, std::string hint) {
  return fail(ErrorCode::Invalid, formatted("{}:{}: {}", printable(file), std::max(line, 1), why),
              std::move(hint));
}

}  // namespace

std::string Entry::title() const {
  return formatted("{} {} in {}", kind, quote(name), printable(file));
}

const std::string& Entry::text(std::string_view path) const {
  static const std::string nothing;
  const Value& value = value_at(fields, path);
  return value.is_scalar() ? value.text : nothing;
}

bool Entry::is_on(std::string_view path) const {
  Value value = value_at(fields, path);
  resolve_scalars(value);
  return value.text == "true";
}

std::string Entry::locate(const std::string& path) const {
  return std::filesystem::path(file).parent_path() / path;
}

Result<std::string> Entry::content(const std::string& key) const {
  if (const std::string data = key + "-data"; !text(data).empty()) {
    auto bytes = from_base64(text(data));
    if (bytes) return std::move(*bytes);
    return refuse(data, "is not base64", "give the output of `base64 -w0 FILE`");
  }
  if (text(key).empty()) return {};
  // What is pasted in place of a path must not come back in the error.
  if (text(key).find("-----BEGIN") != std::string::npos || text(key).starts_with("LS0tLS1") ||
      text(key).starts_with("eyJ")) {
    return refuse(key, "must be a file's path, and not its content",
                  key == "tokenFile" ? "use `token`" : formatted("use {}-data, in base64", key));
  }
  Result<std::string> bytes = os::read_file(locate(text(key)), largest_file);
  if (!bytes) {
    return refuse(key, "cannot be read: " + bytes.error().message,
                  "the server's account must be able to read it");
  }
  if (trim(*bytes).empty()) return refuse(key, "names an empty file", "write it again");
  return bytes;
}

Failure Entry::refuse(std::string_view path, std::string_view why, std::string hint) const {
  return fail_at(file, std::max(line_of(fields, path), fields.line),
                 formatted("`{}` of {} {} {}", path, kind, quote(name), why), std::move(hint));
}

Result<KubeconfigFiles> KubeconfigFiles::read(const std::vector<std::string>& paths) {
  KubeconfigFiles files;
  for (const std::string& path : paths) {
    if (paths.size() == 1 || os::exists(path)) TRY(files.add(path));
  }
  if (!files.paths_.empty()) return files;
  return fail(ErrorCode::Invalid,
              "none of these kubeconfigs exists: " + printable(join(paths, ", ")),
              "set the pool's `kubeconfig` to a file's path");
}

Result<> KubeconfigFiles::add(const std::string& path) {
  const Result<std::string> bytes = os::read_file(path, largest_file);
  if (!bytes) {
    return fail(ErrorCode::Invalid, "the kubeconfig cannot be read: " + bytes.error().message,
                "set the pool's `kubeconfig` to a file that the server's account can read");
  }
  // YAML does not take all of JSON's escapes.
  Result<Value> document = parse_yaml(*bytes);
  if (!document)
    document =
        parse_json(*bytes).map_error([&](const Error& /*unused*/) { return document.error(); });
  if (!document) {
    return fail_at(path, document.error().line, document.error().message, document.error().hint);
  }
  constexpr auto example = "`kubectl config view --minify --flatten` prints one";
  const std::string& own_kind = value_at(*document, "kind").text;
  if ((document->kind != Value::Kind::map && document->kind != Value::Kind::null) ||
      (!own_kind.empty() && own_kind != "Config")) {
    return fail_at(path, document->line, "this is not a kubeconfig", example);
  }
  std::error_code ignored;
  const std::string file = paths_.emplace_back(std::filesystem::absolute(path, ignored));
  if (const Value& current = value_at(*document, "current-context");
      current_.empty() && current.is_scalar()) {
    current_ = current.text;
  }
  for (const std::string kind : {"cluster", "user", "context"}) {
    const Value& list = value_at(*document, kind + 's');
    if (list.kind != Value::Kind::list && list.kind != Value::Kind::null) {
      return fail_at(path, list.line, formatted("`{}s` must be a list", kind),
                     "begin each of its items with `- name:`");
    }
    for (const Value& item : list.items) {
      Entry& entry = entries_.emplace_back(
          Entry{kind, value_at(item, "name").text, file, value_at(item, kind)});
      if (entry.fields.line == 0) entry.fields.line = item.line;
    }
  }
  return {};
}

std::vector<std::string> KubeconfigFiles::names_of(const std::string& kind) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (entry.kind == kind) names.push_back(printable(entry.name));
  }
  return names;
}

Result<const Entry*> KubeconfigFiles::context(const std::string& name) const {
  const std::vector<std::string> names = names_of("context");
  if (!name.empty() || !current_.empty()) return find("context", name.empty() ? current_ : name);
  const std::string files = printable(join(paths_, ", "));
  if (names.empty()) {
    return fail(ErrorCode::Invalid, files + " has no contexts",
                "`kubectl config view --minify --flatten` prints a whole kubeconfig");
  }
  return fail(ErrorCode::Invalid, files + " has no current-context",
              "set the pool's `context` to one of: " + join(names, ", "));
}

Result<const Entry*> KubeconfigFiles::find(const std::string& kind, const std::string& name) const {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.kind == kind && entry.name == name; });
  if (found != entries_.end()) return &*found;
  const std::vector<std::string> names = names_of(kind);
  return fail(ErrorCode::Invalid,
              formatted("{} has no {} {}", printable(join(paths_, ", ")), kind, quote(name)),
              names.empty() ? formatted("add it under `{}s`", kind) : suggest(name, names));
}

}  // namespace drover::kube
