#include "cli/draft.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/encoding.h"
#include "base/fd.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/runai/flags.h"
#include "cli/spec_flags.h"
#include "cli/sweep_files.h"
#include "client/address.h"
#include "formats/manifest/manifest.h"
#include "model/limits.h"
#include "model/uneven_nodes.h"
#include "sweep/design.h"

namespace drover::cli {
namespace {

bool is_job_script(const formats::SpecFile& file, std::string_view bytes) {
  return file.spec.batch && decode_text(bytes).text.starts_with("#!");
}

std::string input_directory_for(const Invocation& invocation, const std::string& path) {
  return invocation.has("--input") ? "" : path.substr(0, path.rfind('/') + 1);
}

/// Catches a file that was meant for -f, given as the command.
Result<> check_is_program(const std::string& word, Invocation& invocation) {
  const Fd file(::open(word.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  std::string start(16384, 0);
  const auto size = file ? ::pread(file.get(), start.data(), start.size(), 0) : -1;
  const bool is_spec = word.ends_with(".yaml") || word.ends_with(".yml");
  if (size <= 0 || (!is_spec && start.find("\n#SBATCH") == std::string::npos)) return {};
  const std::string hint = "to submit the file, write: -f " + shell_quote(word);
  if (is_spec || word.find('/') == std::string::npos || ::access(word.c_str(), X_OK) != 0) {
    return invocation.misuse(
        formatted("{} is a {}, not a command", quote(word), is_spec ? "spec" : "job script"), hint);
  }
  warn({.message =
            formatted("the #SBATCH lines of {} are not read when it is the command", quote(word)),
        .hint = hint});
  return {};
}

/// A YAML patch cannot go through a spec, which has no place for the nulls that remove fields.
Result<formats::SpecFile> read_patch_file(const std::string& path,
                                          const std::function<bool()>& has_slurm_pool,
                                          Value& patch) {
  const std::string bytes = TRY(read_file(path));
  const std::string name = name_of_file(path);
  if (decode_text(bytes).text.starts_with("#!")) {
    auto file =
        TRY(formats::read_spec_file(name, bytes, {.now = now(), .has_slurm_pool = has_slurm_pool}));
    patch = to_value(file.spec);
    patch.erase("origin");
    patch.erase("type");
    patch.set("command", {});
    // Nulls, so that nothing is left of the old script's words for Slurm or how they were read.
    patch.at("slurmOptions");
    for (const char* key : {"gpus", "cpus", "memory", "exclusive"}) {
      patch.at("batch").at("request").at("resources").at(key);
    }
    return file;
  }
  Result<Value> document = formats::manifest::parse_documents(bytes);
  if (document && formats::manifest::is_manifest(*document)) {
    auto file = TRY(formats::read_spec_file(name, bytes, {}));
    patch = to_value(file.spec);
    // What the workload keeps, whatever its file says.
    for (const char* key : {"project", "hold", "inputs", "workDir"}) patch.erase(key);
    return file;
  }
  if (document && document->kind != Value::Kind::map) {
    document = fail(ErrorCode::Invalid, "the file is not a map of the fields to change",
                    "write it as `timeLimit: 4h`");
  }
  if (!document) {
    document.error().file = name;
    return fail(document.error());
  }
  patch = *document;
  return formats::SpecFile{.name = name, .lines = std::move(*document)};
}

/// A script's options are many, and a flag that replaced them all would lose some unseen.
void add_to_slurm_options(formats::SpecFile& script, const std::vector<std::string>& own,
                          Value& patch) {
  if (patch.find("slurmOptions") == nullptr) return;
  std::vector<Value>& words = patch.at("slurmOptions").items;
  const Value earlier = to_value(own);
  words.insert(words.begin(), earlier.items.begin(), earlier.items.end());
  script.warnings.push_back(
      {.code = ErrorCode::Unsupported,
       .message = "--slurm-option has no effect here: it is for a Slurm pool"});
}

formats::Surroundings own_surroundings(const std::function<bool()>& has_slurm_pool) {
  return {.now = now(), .env = formats::own_environment(), .has_slurm_pool = has_slurm_pool};
}

/// Applies the flags, whose patch is given, and the argument vector; and validates the result.
Result<SpecDraft> completed(SpecDraft draft, Value patch, Invocation& invocation) {
  set_argument_vector(patch, invocation.argument_vector, !draft.spec.script.empty());
  draft.has_type |= invocation.has("--type");

  Origin origin = std::exchange(draft.spec.origin, {});
  even_out_nodes(draft.spec, patch);
  Value merged = to_value(draft.spec);
  merge_patch(merged, patch);
  TRY(embed_sweep_files(merged, draft));
  draft.spec = TRY(from_value<WorkloadSpec>(merged));
  runai::settle_requests(draft.spec.resources, invocation);
  if (draft.is_job_script) draft.spec.origin.env = std::move(origin.env);
  draft.spec.origin.secrets = std::move(origin.secrets);
  if (draft.spec.batch && draft.spec.array && draft.spec.streams.output == "slurm-%j.out" &&
      invocation.has("--array")) {
    draft.spec.streams.output = "slurm-%A_%a.out";
  }

  // The server gives the same warnings.
  const auto check_sweep = [&] { return sweep::check(draft.spec); };
  if (const auto valid = validate(draft.spec).and_then(check_sweep); !valid) {
    if (flag_that_gave(valid.error().field, invocation)) invocation.note_misuse();
    return draft.blame(valid.error(), invocation);
  }
  return draft;
}

Result<SpecDraft> draft_from(formats::SpecFile file, const std::string& path,
                             std::string_view bytes, Value patch, Invocation& invocation) {
  SpecDraft draft;
  draft.input_directory = input_directory_for(invocation, path);
  draft.is_job_script = is_job_script(file, bytes);
  draft.has_type = draft.is_job_script || file.lines.find("type") != nullptr;
  draft.spec = std::move(file.spec);
  if (draft.is_job_script) add_to_slurm_options(file, draft.spec.slurm_options, patch);
  draft.file = std::move(file);
  return completed(std::move(draft), std::move(patch), invocation);
}

}  // namespace

std::string name_of_file(const std::string& path) {
  return path == "-" ? "stdin" : path;
}

Result<std::string> read_file(const std::string& path) {
  return read_file_within(path, limits::spec_file,
                          "give data with --input, not inside the spec or script");
}

Result<std::string> read_file_within(const std::string& path, Bytes limit, std::string_view hint) {
  const std::string doing = "cannot read " + name_of_file(path);
  const Fd file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno(doing);
  std::string bytes;
  std::array<char, 65536> buffer;
  while (std::ssize(bytes) <= limit.count) {
    const auto count = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), buffer.size()));
    if (count < 0) return fail_errno(doing);
    if (count == 0) return bytes;
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return fail({.code = ErrorCode::TooLarge,
               .message = "the file is over the limit of " + format_bytes(limit),
               .hint = std::string(hint),
               .file = name_of_file(path)});
}

Failure Source::blame(Error error, const Invocation& invocation) const {
  error.line = 0;  // The server counts the lines of the request.
  if (const auto flag = flag_that_gave(error.field, invocation)) {
    if (error.message.starts_with(error.field + ": "))
      error.message.erase(0, error.field.size() + 2);
    error.message = formatted("{}: {}", invocation.spelling_of(*flag), error.message);
    return fail(std::move(error));
  }
  const bool in_vector =
      !invocation.argument_vector.empty() && (error.field == "command" || error.field == "args");
  return fail(file && !in_vector && !error.field.empty() ? file->locate(std::move(error)) : error);
}

void set_argument_vector(Value& patch, const std::vector<std::string>& words, bool is_script) {
  if (!words.empty()) patch.set(is_script ? "args" : "command", to_value(words));
}

Result<SpecDraft> draft_spec(Invocation& invocation, const std::string& path,
                             const std::function<bool()>& has_slurm_pool,
                             const WorkloadSpec* saved) {
  Value patch = TRY(patch_from_flags(invocation, now()));
  SpecDraft draft;
  if (saved != nullptr) {
    draft.spec = *saved;
    draft.has_type = saved->type != WorkloadType::batch || !invocation.has("--software");
    if (invocation.has("--input")) draft.spec.work_dir.clear();
  } else if (!path.empty()) {
    const std::string bytes = TRY(read_file(path));
    auto file =
        TRY(formats::read_spec_file(name_of_file(path), bytes, own_surroundings(has_slurm_pool)));
    return draft_from(std::move(file), path, bytes, std::move(patch), invocation);
  } else if (invocation.argument_vector.empty() && !invocation.has("--image") &&
             !invocation.has("--command") && !invocation.has("--software")) {
    return invocation.misuse("there is nothing to run",
                             "give a command after --, or a spec or job script with -f FILE");
  } else if (!invocation.argument_vector.empty()) {
    TRY(check_is_program(invocation.argument_vector[0], invocation));
  }
  return completed(std::move(draft), std::move(patch), invocation);
}

Result<std::vector<SpecDraft>> draft_specs(Invocation& invocation, const std::string& path,
                                           const std::function<bool()>& has_slurm_pool) {
  if (path.empty()) return std::vector{TRY(draft_spec(invocation, path))};
  const Value patch = TRY(patch_from_flags(invocation, now()));
  const std::string bytes = TRY(read_file(path));
  auto files =
      TRY(formats::read_spec_files(name_of_file(path), bytes, own_surroundings(has_slurm_pool)));
  std::vector<SpecDraft> drafts;
  drafts.reserve(files.size());
  for (formats::SpecFile& file : files) {
    drafts.push_back(TRY(draft_from(std::move(file), path, bytes, patch, invocation)));
  }
  return drafts;
}

Result<PatchDraft> draft_patch(Invocation& invocation,
                               const std::function<bool()>& has_slurm_pool) {
  const Value flags = TRY(patch_from_flags(invocation, now()));
  PatchDraft draft{{}, Value::map()};
  if (const std::string path = invocation.value("--file"); !path.empty()) {
    draft.file = TRY(read_patch_file(path, has_slurm_pool, draft.patch));
    draft.input_directory = input_directory_for(invocation, path);
    TRY(embed_sweep_files(draft.patch, draft));
  }
  // merge_patch would drop the file's nulls, which are meant for the server.
  for (const Value& field : flags.items) {
    if (field.kind != Value::Kind::map) {
      draft.patch.set(field.key, field);
      continue;
    }
    for (const Value& part : field.items) draft.patch.at(field.key).set(part.key, part);
  }
  return draft;
}

Result<> settle_origin(SpecDraft& draft, bool on_this_machine) {
  WorkloadSpec& spec = draft.spec;
  if (draft.is_manifest()) {
    if (on_this_machine && !spec.work_dir.empty())
      spec.work_dir = TRY(absolute_path(spec.work_dir));
    return {};
  }
  if (!draft.is_job_script) {
    spec.origin.env = formats::own_environment();
  } else if (draft.file->name != name_of_file("-")) {
    spec.batch->script_path = TRY(absolute_path(draft.file->name));
  }
  return formats::settle_origin(spec, on_this_machine, client::this_host());
}

}  // namespace drover::cli
