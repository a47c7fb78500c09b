#include "formats/spec_file.h"

#include <algorithm>

#include "base/text.h"
#include "base/yaml.h"
#include "formats/script/job_script.h"
#include "model/limits.h"

namespace drover::formats {
namespace {

constexpr auto what_to_submit =
    "give Drover YAML (such as `command: python train.py`), or a script that begins with #!";

/// The first line that begins with `start`, or 0.
int line_beginning(std::string_view text, std::string_view start) {
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.starts_with(start)) return number;
  }
  return 0;
}

bool looks_like_script(std::string_view name, std::string_view text) {
  constexpr std::string_view endings[] = {".sh",  ".bash", ".sbatch", ".slurm",
                                          ".pbs", ".lsf",  ".py"};
  constexpr std::string_view markers[] = {"#!", "# !", "!#", "#SBATCH", "#PBS ", "#BSUB "};
  return std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); }) ||
         std::ranges::any_of(markers,
                             [&](auto start) { return line_beginning(trim(text), start) > 0; });
}

Failure missing_interpreter(std::string_view text) {
  if (trim(text).starts_with("#!")) {
    const bool is_blank = trim(text.substr(0, text.find('\n'))).empty();
    return fail({.message = is_blank ? "the script's first line is blank, and must begin with #!"
                                     : "there is space before the script's #!",
                 .hint = "remove all that comes before the #!",
                 .line = 1});
  }
  return fail({.message = "the script's first line does not begin with #! and an interpreter",
               .hint = "make #!/bin/bash its first line",
               .line = 1});
}

Failure manifest_at(int line) {
  return fail({.code = ErrorCode::Unsupported,
               .message = "this is a Kubernetes manifest, which this version does not read",
               .hint = what_to_submit,
               .line = line});
}

Result<Value> parse_document(std::string_view text) {
  Result<Value> document = parse_yaml(text);
  // libyaml refuses a little of JSON, such as surrogate pairs and very long keys.
  if (!document && trim(text).starts_with('{')) {
    if (Result<Value> json = parse_json(text)) return json;
  }
  return document;
}

Result<SpecFile> read_document(std::string_view text) {
  Result<Value> document = parse_document(text);
  if (!document) {  // Manifests often have several documents, or templates to fill in.
    if (const int line = line_beginning(text, "apiVersion:")) return manifest_at(line);
    return fail(document.error());
  }
  if (const Value* version = document->find("apiVersion")) return manifest_at(version->line);
  if (document->kind == Value::Kind::null) {
    return fail(ErrorCode::Invalid, "the file holds only comments", what_to_submit);
  }
  if (document->is_scalar()) {
    return fail({.message = "this is neither a map of YAML fields nor a script with a #! line",
                 .hint = what_to_submit,
                 .line = document->line});
  }
  SpecFile file;
  file.spec = TRY(from_value<WorkloadSpec>(*document));
  file.lines = std::move(*document);
  return file;
}

Result<SpecFile> read_by_content(std::string_view name, std::string_view bytes,
                                 const Surroundings& surroundings) {
  if (std::ssize(bytes) > limits::spec_file.count) {
    return fail(ErrorCode::TooLarge,
                "the file is over the limit of " + format_bytes(limits::spec_file),
                "give data as an input (--input), not inside the spec or script");
  }
  const DecodedText decoded = decode_text(bytes);
  const std::string& text = decoded.text;
  if (text.starts_with("#!")) return read_job_script(name, decoded, surroundings);
  if (trim(text).empty()) return fail(ErrorCode::Invalid, "the file is empty", what_to_submit);
  if (text.find('\0') != std::string::npos) {
    return fail(ErrorCode::Invalid, "this is a binary file, not a spec or a job script",
                "to run a program, give it as the command: drover submit -- ./program");
  }
  Result<SpecFile> file = read_document(text);
  if (!file && looks_like_script(name, text)) return missing_interpreter(text);
  return file;
}

bool is_local_only(const Error& warning) {
  return warning.code == ErrorCode::Unsupported;
}

}  // namespace

Error SpecFile::locate(Error error) const {
  if (const int line = line_of(lines, error.field); line > 0) {
    error.file = name;
    error.line = line;
  }
  return error;
}

bool SpecFile::depends_on_pool() const {
  return local_refusal || std::ranges::any_of(warnings, is_local_only);
}

void SpecFile::assume_slurm_pool() {
  local_refusal.reset();
  std::erase_if(warnings, is_local_only);
}

Result<SpecFile> read_spec_file(std::string_view name, std::string_view bytes,
                                const Surroundings& surroundings) {
  Result<SpecFile> file = read_by_content(name, bytes, surroundings);
  if (!file) {
    file.error().file = name;
    return file;
  }
  file->name = name;
  for (Error& warning : file->warnings) warning.file = name;
  if (file->local_refusal) file->local_refusal->file = name;
  return file;
}

}  // namespace drover::formats
