#include "formats/script/job_script.h"

#include <algorithm>

#include "base/text.h"
#include "formats/sbatch/to_spec.h"
#include "formats/script/directives.h"
#include "formats/script/other_schedulers.h"
#include "model/limits.h"

namespace drover::formats {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t most_options = 1000;
constexpr std::size_t most_warnings = 100;

Result<> check_text(std::string_view text) {
  if (std::ssize(text) > limits::script.count) {
    return fail(ErrorCode::TooLarge,
                "the script is over the limit of " + format_bytes(limits::script),
                "move its data to a file of its own");
  }
  const auto nul = text.find('\0');
  if (nul == npos) return {};
  return fail({.message = "the script holds a NUL byte",
               .hint = "remove it, and keep binary data in a file of its own",
               .line = 1 + static_cast<int>(std::ranges::count(text.substr(0, nul), '\n'))});
}

void warn_of_encoding(const DecodedText& script, std::vector<Error>& warnings) {
  const auto warn = [&](std::string_view what, std::string_view how) {
    warnings.push_back(
        {.message = formatted("the script {}, which Slurm would refuse; a clean copy is run", what),
         .hint = formatted("save it {}", how),
         .line = 1});
  };
  if (script.was_utf16) {
    warn("is in UTF-16", "as UTF-8");
  } else if (script.had_byte_order_mark) {
    warn("begins with a byte order mark (BOM)", "as UTF-8 without one");
  }
  if (script.had_carriage_returns) warn("has DOS line ends (CRLF)", "with LF, or run dos2unix");
}

Failure stray_word(const std::string& word, int line) {
  if (const std::string lower = to_lower(word);
      lower == "hetjob" || lower == "packjob" || lower == ":") {
    return fail({.code = ErrorCode::Unsupported,
                 .message = "this version does not run heterogeneous jobs (hetjob)",
                 .hint = "submit each component as a job of its own",
                 .line = line});
  }
  return fail({.message = quote(word) + " is not an option, nor the value of one",
               .hint = "put quotes around a value with spaces, no spaces around =, and # before a "
                       "comment",
               .line = line});
}

Result<sbatch::Options> read_options(const std::vector<Directive>& directives,
                                     const sbatch::Options& stronger,
                                     std::vector<Error>& warnings) {
  sbatch::Options own;
  own.allow_for_slurm([&] { return stronger.may_go_to_slurm(); });
  for (const Directive& directive : directives) {
    if (directive.dialect != Dialect::slurm) continue;
    const std::vector<std::string> words = TRY(words_of(directive));
    const auto rest = TRY(own.parse(words, directive.line));
    if (!rest.empty()) return stray_word(rest.front(), directive.line);
  }
  own.allow_for_slurm({});
  sbatch::Options options;
  if (stronger.last("ignore-pbs") == nullptr && own.last("ignore-pbs") == nullptr) {
    for (const Directive& directive : directives) {
      if (directive.dialect != Dialect::slurm) {
        TRY(translate_directive(directive, options, warnings));
      }
    }
  }
  options.append(own);
  if (options.all().size() <= most_options) return options;
  return fail({.code = ErrorCode::TooLarge,
               .message = formatted("the script gives more than {} options", most_options),
               .hint = "remove the repeated ones",
               .line = options.all()[most_options].line});
}

/// Replaces the hint if the faulty line shows a slip that comes of copying it from somewhere.
Error with_likely_cause(Error error, std::string_view script) {
  if (error.line == 0) return error;
  const std::string_view line = split(script, '\n').at(static_cast<std::size_t>(error.line) - 1);
  const std::string_view text = line.substr(0, line.find('#', 1));
  const auto has = [&](std::string_view part) { return text.find(part) != npos; };
  if (has("\u2013") || has("\u2014") || has("\u2212") || has("\u00a0") || has("\u201c")) {
    error.hint = "the line has a typographic dash, space or quote; type it again in plain ASCII";
  } else if ((has("<") && has(">")) || has("{{")) {
    error.hint = "fill in the placeholder";
  } else if (has("$")) {
    error.hint = "a directive expands no variables; write the value out, or give it as a flag";
  }
  return error;
}

void put_in_order(std::vector<Error>& warnings) {
  std::ranges::sort(warnings, {},
                    [](const Error& error) { return std::tie(error.line, error.message); });
  if (warnings.size() <= most_warnings) return;
  const std::size_t left_out = warnings.size() - most_warnings;
  warnings.resize(most_warnings);
  warnings.push_back({.message = formatted("{} more warnings are not shown", left_out)});
}

std::string default_job_name(std::string_view file_name) {
  const std::string_view base = file_name.substr(file_name.rfind('/') + 1);
  return base.empty() || base == "-" ? "sbatch" : printable(base);
}

}  // namespace

Result<sbatch::Options> scan_job_script(std::string_view name, const DecodedText& script,
                                        const sbatch::Options& stronger, SpecFile& file) {
  TRY(check_text(script.text));
  file.spec.name = default_job_name(name);
  file.spec.script = script.text;
  file.lines.at("script").line = 1;
  warn_of_encoding(script, file.warnings);

  const std::vector<Directive> directives = find_directives(script.text, file.warnings);
  auto options = read_options(directives, stronger, file.warnings);
  if (!options) return fail(with_likely_cause(options.error(), script.text));
  options->append(stronger);
  return options;
}

Result<> apply_script_options(const sbatch::Options& options, const Surroundings& surroundings,
                              SpecFile& file) {
  const Result<> applied = sbatch::apply_options(options, surroundings, file);
  if (!applied) return fail(with_likely_cause(applied.error(), file.spec.script));
  if (file.local_refusal) {
    file.local_refusal = with_likely_cause(*file.local_refusal, file.spec.script);
  }
  put_in_order(file.warnings);
  return {};
}

Result<SpecFile> read_job_script(std::string_view name, const DecodedText& script,
                                 const Surroundings& surroundings) {
  SpecFile file;
  sbatch::Options none;
  none.allow_for_slurm(surroundings.has_slurm_pool);
  const sbatch::Options options = TRY(scan_job_script(name, script, none, file));
  TRY(apply_script_options(options, surroundings, file));
  return file;
}

}  // namespace drover::formats
