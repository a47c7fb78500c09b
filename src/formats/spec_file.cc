#include "formats/spec_file.h"

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/manifest.h"
#include "formats/manifest/places.h"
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

Result<Value> parse_document(std::string_view text) {
  Result<Value> document = manifest::parse_documents(text);
  // libyaml refuses a little of JSON, such as surrogate pairs and very long keys.
  if (!document && trim(text).starts_with('{')) {
    if (Result<Value> json = parse_json(text)) return json;
  }
  return document;
}

Result<std::vector<SpecFile>> read_document(std::string_view text) {
  Result<Value> document = parse_document(text);
  if (!document) return fail(document.error());
  if (manifest::is_manifest(*document)) return manifest::read_manifest(std::move(*document));
  if (document->kind == Value::Kind::null) {
    return fail(ErrorCode::Invalid, "the file holds only comments", what_to_submit);
  }
  if (document->is_scalar()) {
    return fail({.message = "this is neither a map of YAML fields nor a script with a #! line",
                 .hint = what_to_submit,
                 .line = document->line});
  }
  std::vector<SpecFile> files(1);
  files[0].spec = TRY(from_value<WorkloadSpec>(*document));
  files[0].lines = std::move(*document);
  return files;
}

Result<std::vector<SpecFile>> read_by_content(std::string_view name, std::string_view bytes,
                                              const Surroundings& surroundings) {
  if (std::ssize(bytes) > limits::spec_file.count) {
    return fail(ErrorCode::TooLarge,
                "the file is over the limit of " + format_bytes(limits::spec_file),
                "give data as an input (--input), not inside the spec or script");
  }
  const DecodedText decoded = decode_text(bytes);
  const std::string& text = decoded.text;
  if (text.starts_with("#!")) return std::vector{TRY(read_job_script(name, decoded, surroundings))};
  if (trim(text).empty()) return fail(ErrorCode::Invalid, "the file is empty", what_to_submit);
  if (text.find('\0') != std::string::npos) {
    return fail(ErrorCode::Invalid, "this is a binary file, not a spec or a job script",
                "to run a program, give it as the command: drover submit -- ./program");
  }
  Result<std::vector<SpecFile>> files = read_document(text);
  if (files || line_beginning(text, "apiVersion:") > 0) return files;
  if (looks_like_script(name, text)) return missing_interpreter(text);
  return files;
}

bool is_local_only(const Error& warning) {
  return warning.code == ErrorCode::Unsupported;
}

}  // namespace

Error SpecFile::locate(Error error) const {
  if (places) {
    error = places->trace(lines, std::move(error));
    if (error.line > 0) error.file = name;
  } else if (const int line = line_of(lines, error.field); line > 0) {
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

Result<std::vector<SpecFile>> read_spec_files(std::string_view name, std::string_view bytes,
                                              const Surroundings& surroundings) {
  Result<std::vector<SpecFile>> files = read_by_content(name, bytes, surroundings);
  if (!files) {
    files.error().file = name;
    return files;
  }
  for (SpecFile& file : *files) {
    file.name = name;
    for (Error& warning : file.warnings) warning.file = name;
    if (file.local_refusal) file.local_refusal->file = name;
  }
  return files;
}

Result<SpecFile> read_spec_file(std::string_view name, std::string_view bytes,
                                const Surroundings& surroundings) {
  std::vector<SpecFile> files = TRY(read_spec_files(name, bytes, surroundings));
  if (files.size() == 1) return std::move(files[0]);
  return fail(files[1].locate(
      {.message = formatted("the file has {} workloads, and this command takes one", files.size()),
       .hint = "put it in a file of its own; `drover submit -f` takes them all",
       .field = "type",
       .file = std::string(name)}));
}

}  // namespace drover::formats
