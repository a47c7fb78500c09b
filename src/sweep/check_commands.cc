#include "sweep/check_commands.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "model/gang.h"
#include "sweep/check_templates.h"
#include "sweep/design.h"
#include "sweep/template_text.h"

namespace drover::sweep {
namespace {

using Kind = Placeholder::Kind;
using Words = std::vector<std::string>;

bool is_shell(std::string_view word) {
  return !word.empty() &&
         is_among(file_name(word), "sh bash dash ash ksh zsh csh tcsh fish $SHELL ${SHELL}");
}

/// What follows a role's command text, or is its whole command.
Words words_of(const WorkloadSpec& spec, const PodRole& role) {
  Words words = role.command.arguments;
  const Words& args = role.args.empty() ? spec.args : role.args;
  words.insert(words.end(), args.begin(), args.end());
  return words;
}

/// Its placeholders, and each $NAME as a plain one.
std::vector<Placeholder> variables_in(std::string_view text) {
  std::vector<Placeholder> all = placeholders_in(text);
  for (auto at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    const std::string_view rest = text.substr(at + 1);
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, [](unsigned char c) {
                                  return std::isalnum(c) != 0 || c == '_';
                                }));
    if (!is_variable_name(name)) continue;
    all.push_back({.kind = Kind::plain, .text = text.substr(at, name.size() + 1), .name = name});
  }
  return all;
}

class CommandCheck {
 public:
  CommandCheck(const WorkloadSpec& spec, const SweepSpec& sweep)
      : spec_(spec), names_(parameter_names(sweep)) {}

  void read(std::string_view field, std::string_view text, bool has_shell) {
    for (const Placeholder& each : variables_in(text)) {
      if (each.kind == Kind::other || warnings_.size() >= most_warnings) continue;
      const std::string fault = fault_of(each, text, has_shell);
      if (fault.empty()) continue;
      std::string warning = formatted("{}: {} {}", field, printable(each.text), fault);
      if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
    }
  }

  Words take_warnings() { return std::move(warnings_); }

 private:
  std::string fault_of(const Placeholder& found, std::string_view text, bool has_shell) {
    const std::string name(found.name);
    if (std::ranges::count(names_, name) == 0) {
      if (strangers_.size() >= most_strangers || !strangers_.insert(name).second) return "";
      const auto meant = likely_parameter(spec_, names_, name, text);
      return meant ? formatted("names no parameter; did you mean {}?", *meant) : "";
    }
    if (!has_shell) {
      return formatted(
          "is passed on as it is, since no shell reads a list; write the command as "
          "one text, with \"${}\"",
          name);
    }
    if (found.kind == Kind::plain) return "";
    return formatted("is formatted only in a template; here write $(printf %.2f \"${}\")", name);
  }

  const WorkloadSpec& spec_;
  Words names_;
  std::set<std::string> strangers_;
  Words warnings_;
};

}  // namespace

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::set<std::string, std::less<>> files_run_by(const WorkloadSpec& spec, const SweepSpec& sweep) {
  std::string text = spec.script + '\n' + sweep.post_process;
  for (const PodRole& role : roles_of(spec)) {
    text += '\n' + role.command.text + ' ' + join(words_of(spec, role), " ");
  }
  for (auto at = text.find("\\\n"); at != std::string::npos; at = text.find("\\\n", at)) {
    text.replace(at, 2, "  ");
  }
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("\t\"'`()<>&|;").find(c) != std::string::npos; },
      ' ');
  std::set<std::string, std::less<>> files;
  for (const std::string_view line : split(text, '\n')) {
    std::string_view previous;
    bool is_code_next = false;
    for (const std::string_view word : split(line, ' ')) {
      if (word.empty() || word.starts_with('-') ||
          is_among(word, "cat $ pipefail errexit nounset xtrace")) {
        continue;
      }
      const std::string_view name = file_name(word);
      if (is_code_next || word.starts_with("./")) files.emplace(name);
      if (is_shell(name)) files.emplace(previous);  // As in: cat FILE | sh
      is_code_next = is_shell(name) || is_among(word, ". source eval exec sbatch");
      previous = name;
    }
  }
  return files;
}

std::optional<std::string> likely_parameter(const WorkloadSpec& spec,
                                            const std::vector<std::string>& names,
                                            const std::string& name, std::string_view script) {
  if (is_reserved_name(name) || spec.env.contains(name) || spec.secrets.contains(name) ||
      spec.origin.env.contains(name)) {
    return std::nullopt;
  }
  std::optional<std::string> meant = nearest(name, names);
  // Any one letter is close to any other.
  if (!meant || (name.size() == 1 && !to_lower(*meant).starts_with(to_lower(name)))) {
    return std::nullopt;
  }
  for (const std::string& setting : {name + '=', "for " + name + ' ', "read " + name}) {
    if (script.find(setting) != std::string_view::npos) return std::nullopt;
  }
  return meant;
}

std::vector<std::string> command_warnings(const WorkloadSpec& spec, const SweepSpec& sweep) {
  CommandCheck check(spec, sweep);
  for (const PodRole& role : roles_of(spec)) {
    check.read("command", role.command.text, true);
    const Words words = words_of(spec, role);
    check.read("command", join(words, " "),
               !role.command.text.empty() || std::ranges::any_of(words, is_shell));
  }
  check.read("script", spec.script, true);
  check.read("sweep.postProcess", sweep.post_process, true);
  return check.take_warnings();
}

}  // namespace drover::sweep
