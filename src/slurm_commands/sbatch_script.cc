#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "formats/origin.h"
#include "formats/script/directives.h"
#include "formats/script/job_script.h"
#include "model/limits.h"
#include "os/file.h"
#include "os/search_path.h"
#include "slurm_commands/arguments.h"
#include "slurm_commands/sbatch_parts.h"

namespace drover::slurm_commands {
namespace {

constexpr int bad_syntax = 255;
constexpr auto npos = std::string::npos;

/// Stops once it has more than any limit allows.
Result<std::string> read_all(int descriptor) {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (std::ssize(bytes) <= limits::spec_file.count) {
    const auto count = TEMP_FAILURE_RETRY(::read(descriptor, buffer.data(), buffer.size()));
    if (count < 0) return fail_errno("cannot read it");
    if (count == 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

Result<std::string> read_named(const std::string& path) {
  const Fd file = TRY(os::open_file(path, O_RDONLY | O_NOCTTY));
  return read_all(file.get());
}

/// As under Slurm, a bare name may also be that of a script on PATH.
std::string path_of_script(const std::string& name) {
  const char* path = std::getenv("PATH");
  if (name.find('/') != npos || os::exists(name) || path == nullptr) return name;
  return os::find_in_path(name, path, R_OK).value_or(name);
}

Refusal check_text(const std::string& bytes, const Messages& messages) {
  const auto refuse = [&](std::initializer_list<std::string_view> lines, std::string_view hint) {
    for (const std::string_view line : lines) messages.error(line);
    messages.hint(hint);
    return 1;
  };
  if (bytes.empty()) return refuse({"Batch script is empty!"}, "");
  if (trim(bytes).empty()) return refuse({"Batch script contains only whitespace!"}, "");
  if (!bytes.starts_with("#!")) {
    const DecodedText decoded = decode_text(bytes);
    return refuse({"This does not look like a batch script.  The first",
                   "line must start with #! followed by the path to an interpreter.",
                   "For instance: #!/bin/sh"},
                  decoded.was_utf16 || decoded.had_byte_order_mark
                      ? "it begins with a byte order mark; save it as UTF-8 without one"
                  : trim(bytes).starts_with("#!") ? "remove all that comes before the #!"
                                                  : "");
  }
  if (bytes.find('\0') != npos) {
    return refuse(
        {"The Slurm controller does not allow scripts that", "contain a NULL character '\\0'."},
        "");
  }
  if (bytes.find("\r\n") != npos) {
    return refuse({"Batch script contains DOS line breaks (\\r\\n)",
                   "instead of expected UNIX line breaks (\\n)."},
                  "save it with LF, or run dos2unix; `drover submit -f` runs it as it is");
  }
  if (bytes.find('\n') == npos && bytes.find('\r') != npos) {
    return refuse({"Batch script has carriage returns for line breaks"}, "save it with LF");
  }
  return std::nullopt;
}

}  // namespace

int refuse_words(const Words& words, const Error& cause, const Messages& messages) {
  using formats::sbatch::Argument;
  std::vector<Option> table{{"tasks-per-node", 0, Takes::value}};
  for (const formats::sbatch::OptionKind& kind : formats::sbatch::all_options()) {
    table.push_back({kind.name, kind.letter,
                     kind.argument == Argument::none       ? Takes::nothing
                     : kind.argument == Argument::required ? Takes::value
                                                           : Takes::optional_value});
  }
  const auto read = read_arguments(messages.command(), table, words, Operands::last);
  if (read && !read->operands.empty()) {
    messages.error("Invalid directive found in batch script: " + read->operands[0]);
  }
  // getopt has named the word. What is left to say is where it is, and what may have been meant.
  if (cause.line > 0 || (read && read->operands.empty())) {
    messages.explain(cause);
  } else if (cause.hint.starts_with("did you mean")) {
    messages.hint(cause.hint);
  }
  return bad_syntax;
}

int refuse_directive(const std::string& script, const Error& cause, const Messages& messages) {
  std::vector<Error> ignored;
  for (const formats::Directive& directive : formats::find_directives(script, ignored)) {
    if (directive.line != cause.line || directive.dialect != formats::Dialect::slurm) continue;
    if (const auto words = formats::words_of(directive);
        words && cause.code == ErrorCode::Invalid) {
      return refuse_words(*words, cause, messages);
    }
  }
  messages.error(cause);
  return 1;
}

Refusal read_script(const Words& operands, JobDraft& draft, const Messages& messages) {
  WorkloadSpec& spec = draft.file.spec;
  if (const auto* wrap = draft.options.last("wrap")) {
    if (!operands.empty()) {
      messages.error("Script arguments not permitted with --wrap option");
      return 1;
    }
    spec.name = "wrap";
    spec.script = formatted("#!/bin/sh\n{}\n", wrap->value);
    return std::nullopt;
  }
  if (!operands.empty() && operands[0] == ":") {
    messages.error("this version of Drover does not run heterogeneous jobs");
    messages.hint("submit each component as a job of its own");
    return 1;
  }

  const std::string path = operands.empty() ? "" : path_of_script(operands[0]);
  const auto bytes = operands.empty() ? read_all(STDIN_FILENO) : read_named(path);
  draft.file.name = operands.empty() ? "stdin" : path;
  if (!bytes) {
    messages.error("Unable to open file " + draft.file.name);
    if (bytes.error().code != ErrorCode::NotFound) messages.explain(bytes.error());
    return 1;
  }
  if (const Refusal refusal = check_text(*bytes, messages)) return refusal;
  auto options = formats::scan_job_script(path, {.text = *bytes}, draft.options, draft.file);
  if (!options) return refuse_directive(*bytes, placed_in(draft.file, options.error()), messages);
  draft.options = std::move(*options);
  if (!operands.empty()) spec.args.assign(operands.begin() + 1, operands.end());
  return std::nullopt;
}

Refusal read_export_file(JobDraft& draft, const Messages& messages) {
  const auto* option = draft.options.last("export-file");
  if (option == nullptr) return std::nullopt;
  const auto descriptor = parse_integer(option->value);
  const auto bytes = descriptor > STDERR_FILENO && descriptor < INT32_MAX
                         ? read_all(static_cast<int>(*descriptor))
                         : read_named(option->value);
  if (!bytes) {
    messages.error("Could not open user environment file " + option->value);
    if (bytes.error().code != ErrorCode::NotFound) messages.explain(bytes.error());
    return 1;
  }
  WorkloadSpec& spec = draft.file.spec;
  spec.env.clear();
  spec.origin.env.clear();
  for (const std::string_view entry : split(*bytes, '\0')) {
    const auto equals = entry.find('=');
    if (equals != 0 && equals != npos) {
      spec.origin.env[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
    } else if (!trim(entry).empty()) {
      messages.warning("--export-file: an entry that is not NAME=value is left out");
    }
  }
  if (bytes->find('\0') == npos && bytes->find('\n') != npos) {
    messages.warning("--export-file: it has lines and no NUL, so all of it is one variable");
    messages.hint("end each entry with a NUL byte, as `env -0` does");
  }
  return std::nullopt;
}

}  // namespace drover::slurm_commands
