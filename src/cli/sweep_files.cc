#include "cli/sweep_files.h"

#include <sys/stat.h>

#include "formats/sweep_table.h"
#include "model/limits.h"

namespace drover::cli {
namespace {

std::string path_from(const formats::SpecFile& file, const std::string& path) {
  if (path.starts_with('/')) return path;
  const std::string whole = file.name.substr(0, file.name.rfind('/') + 1) + path;
  return whole == "-" ? "./-" : whole;
}

Result<std::string> read_named(const formats::SpecFile& file, const std::string& field,
                               const std::string& path) {
  Result<std::string> bytes = read_file(path);
  if (bytes) return bytes;
  const Error& error = bytes.error();
  const bool is_large = error.code == ErrorCode::TooLarge;
  return fail(file.locate(
      fail_field(field, is_large ? formatted("{}: {}", path, error.message) : error.message,
                 is_large ? "keep bulky data in files of their own, which the runs share"
                          : "the path is relative to the spec's own directory",
                 error.code)
          .value()));
}

/// What cannot be read is left for the check of the whole spec.
template <class T>
T read_or_empty(const Value& value) {
  return from_value<T>(value).value_or(T{});
}

Result<> embed_table(Value& sweep, formats::SpecFile& file) {
  const Value* given = sweep.find("table");
  const auto table = given != nullptr ? read_or_empty<SweepTable>(*given) : SweepTable{};
  if (table.path.empty() || !table.columns.empty()) return {};
  const std::string path = path_from(file, table.path);
  auto read = TRY(formats::read_sweep_table(path, TRY(read_named(file, "sweep.table", path))));
  read.table.path = table.path;
  sweep.set("table", to_value(read.table));
  file.warnings.insert(file.warnings.end(), read.warnings.begin(), read.warnings.end());
  return {};
}

Result<> embed_templates(Value& sweep, const formats::SpecFile& file) {
  if (sweep.find("templates") == nullptr) return {};
  std::vector<Value>& items = sweep.at("templates").items;
  for (std::size_t i = 0; i < std::min(items.size(), limits::sweep_templates); ++i) {
    auto source = read_or_empty<SweepTemplate>(items[i]);
    if (source.content || source.path.empty()) continue;
    const std::string path = path_from(file, source.path);
    source.content = TRY(read_named(file, formatted("sweep.templates[{}]", i), path));
    struct stat status = {};
    if (::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IXUSR) != 0) {
      source.executable = true;
    }
    items[i] = to_value(source);
  }
  return {};
}

}  // namespace

Result<> embed_sweep_files(Value& document, Source& source) {
  if (!source.file || document.find("sweep") == nullptr) return {};
  TRY(embed_table(document.at("sweep"), *source.file));
  return embed_templates(document.at("sweep"), *source.file);
}

}  // namespace drover::cli
