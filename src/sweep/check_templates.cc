#include "sweep/check_templates.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/text.h"
#include "model/limits.h"
#include "model/pod_features.h"
#include "sweep/check_commands.h"
#include "sweep/design.h"
#include "sweep/number_pattern.h"
#include "sweep/template_text.h"

namespace drover::sweep {
namespace {

using Kind = Placeholder::Kind;

/// What is true of all the values of a parameter or a column.
struct Values {
  std::size_t longest = 24;
  std::string not_a_number;  ///< The first that is none, as a message shows it.
  std::string code;          ///< The first in a table that a program could take for code.

  void add(std::string_view value, std::size_t row = 0) {
    const auto is_inert = [](unsigned char c) {
      return std::isalnum(c) != 0 || c >= 0x80 ||
             std::string_view("_.,:+=@%/-").find(static_cast<char>(c)) != std::string_view::npos;
    };
    const auto shown = [&] {
      return row == 0 ? quote(value) : formatted("{} in row {} of the table", quote(value), row);
    };
    longest = std::max(longest, value.size());
    if (not_a_number.empty() && !is_decimal(value)) not_a_number = shown();
    if (code.empty() && row > 0 && !std::ranges::all_of(value, is_inert)) code = shown();
  }
};
using ValuesByName = std::map<std::string, Values, std::less<>>;

ValuesByName survey(const SweepSpec& sweep) {
  ValuesByName all;
  for (const SweepParameter& parameter : sweep.parameters) {
    Values& values = all[parameter.name];
    for (const std::string& value : parameter.values) values.add(value);
    if (parameter.nominal) values.add(*parameter.nominal);
  }
  if (!sweep.table) return all;
  const SweepTable& table = *sweep.table;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    Values& values = all[table.columns[column]];
    for (std::size_t i = 0; i < table.rows.size(); ++i) values.add(table.rows[i][column], i + 1);
  }
  return all;
}

bool looks_like_script(std::string_view name, std::string_view content) {
  const auto dot = name.rfind('.');
  const std::string_view ending = dot == std::string_view::npos ? name : name.substr(dot);
  return content.starts_with("#!") || content.starts_with("\xef\xbb\xbf#!") ||
         is_among(ending, ".sh .bash .ksh .zsh .csh .sbatch .slurm .pbs .mk Makefile makefile");
}

Result<> check_path(const SweepTemplate& source, const std::string& field,
                    std::vector<std::string>& paths) {
  const std::string path = rendered_path(source);
  const auto parts = split(path, '/');
  const auto is_bad = [](std::string_view part) {
    return part.empty() || part == ".." || part == "." || part.size() > limits::name_length;
  };
  if (source.to.starts_with('/') || std::ranges::any_of(parts, is_bad) || path.size() > 1024 ||
      printable(path) != path) {
    return fail_field(field,
                      formatted("{} is no path within a run's directory",
                                quote(source.to.empty() ? source.path : source.to)),
                      "write it as input.dat.in, or as {path: ../deck.txt, to: input.dat}");
  }
  for (const std::string& other : paths) {
    if (!(other + '/').starts_with(path + '/') && !path.starts_with(other + '/')) continue;
    return fail_field(
        field, formatted("it makes {}, and another template makes {}", quote(path), quote(other)),
        "give one of them another name with `to`");
  }
  paths.push_back(path);
  return {};
}

class TemplateCheck {
 public:
  TemplateCheck(const WorkloadSpec& spec, const SweepSpec& sweep)
      : spec_(spec),
        names_(parameter_names(sweep)),
        values_(survey(sweep)),
        files_run_(files_run_by(spec, sweep)) {}

  Result<> check(const SweepTemplate& source, std::string field) {
    field_ = std::move(field);
    TRY(check_path(source, field_, paths_));
    file_ = printable(source.path.empty() ? source.to : source.path);
    if (!source.content) {
      return fail_field(field_, formatted("the text of {} is not in the spec", quote(file_)),
                        "`drover submit -f` puts it there; over the API, give it as `content`");
    }
    content_ = *source.content;
    if (content_.starts_with("\xff\xfe") || content_.starts_with("\xfe\xff")) {
      return fail_field(field_, file_ + " is saved as UTF-16, in which no placeholder is found",
                        "save it as UTF-8");
    }
    const std::string_view name = file_name(paths_.back());
    is_script_ = looks_like_script(name, content_) || files_run_.contains(name);
    is_filled_ = false;
    size_ += content_.size();
    for (const Placeholder& each : placeholders_in(content_)) TRY(check_placeholder(each));
    if (size_ > static_cast<std::size_t>(limits::rendered_templates.count)) {
      return fail_field(field_,
                        "filled in, the templates together may be over the limit of " +
                            format_bytes(limits::rendered_templates),
                        "keep what does not vary in a file of its own, which the runs share",
                        ErrorCode::TooLarge);
    }
    if (!is_filled_) warn(formatted("{} has no placeholder, such as ${{{}}}", file_, names_[0]));
    return {};
  }

  /// $(NAME) is replaced before a shell reads the command.
  [[nodiscard]] Result<> check_expansion() const {
    if (!spec_.expand_variables) return {};
    Value document = to_value(spec_);
    for (const char* key : {"sweep", "origin", "script"}) document.erase(key);
    const std::string text = write_json(document);
    for (const auto& [name, values] : values_) {
      if (values.code.empty() || text.find("$(" + name + ')') == std::string::npos) continue;
      return fail_field("expandVariables",
                        formatted("$({}) could make code of {}", name, values.code),
                        formatted("let the shell read it as a variable: \"${}\"", name));
    }
    return {};
  }

  std::vector<std::string> take_warnings() { return std::move(warnings_); }

 private:
  Result<> check_placeholder(const Placeholder& found) {
    const auto place = [&] {
      return formatted("{}:{}: {}", file_, found.line, printable(found.text));
    };
    const auto known = values_.find(found.name);
    if (known == values_.end()) {
      if (found.kind == Kind::formatted) {
        return fail_field(field_, place() + " names no parameter", suggest(found.name, names_));
      }
      if (const auto meant = likely_meaning(found)) {
        warn(formatted("{} names no parameter, and is left as it is; did you mean {}?", place(),
                       *meant));
      }
      return {};
    }
    const Values& values = known->second;
    const std::string forms =
        formatted("write ${{{0}}}, or ${{{0}?string(\"0.00\")}} for a number", found.name);
    if (found.kind == Kind::malformed) {
      return fail_field(field_, place() + " has no pattern in brackets and quotes", forms);
    }
    if (found.kind == Kind::other) {
      if (!is_script_) warn(formatted("{} is left as it is; {}", place(), forms));
      return {};
    }
    is_filled_ = true;
    size_ += values.longest;
    if (found.kind == Kind::plain) {
      if (!is_script_ || values.code.empty()) return {};
      return fail_field(
          field_, formatted("{} is in a script, where {} would become code", place(), values.code),
          formatted("read it from the variable of that name: in a shell, \"${}\" with no braces",
                    found.name));
    }
    if (const auto pattern = NumberPattern::parse(found.pattern); !pattern) {
      return fail_field(field_, formatted("{}: the pattern {}", place(), pattern.error().message),
                        pattern.error().hint);
    }
    if (values.not_a_number.empty()) return {};
    return fail_field(field_, formatted("{} needs a number, not {}", place(), values.not_a_number),
                      formatted("mend the value, or put it in as it is with ${{{}}}", found.name));
  }

  /// Nothing for a variable that is set elsewhere, or for a name that was met before.
  std::optional<std::string> likely_meaning(const Placeholder& found) {
    const std::string name(found.name);
    if (found.kind == Kind::other || strangers_.size() >= most_strangers ||
        !strangers_.insert(file_ + '/' + name).second) {
      return std::nullopt;
    }
    return likely_parameter(spec_, names_, name, is_script_ ? content_ : "");
  }

  void warn(const std::string& text) {
    if (warnings_.size() < most_warnings) warnings_.push_back(field_ + ": " + text);
  }

  const WorkloadSpec& spec_;
  std::vector<std::string> names_;
  ValuesByName values_;
  std::set<std::string, std::less<>> files_run_;
  std::vector<std::string> paths_;
  std::set<std::string> strangers_;
  std::vector<std::string> warnings_;
  std::size_t size_ = 0;

  // Of the template at hand.
  std::string field_;
  std::string file_;
  std::string_view content_;
  bool is_script_ = false;
  bool is_filled_ = false;
};

}  // namespace

Result<std::vector<std::string>> check_templates(const WorkloadSpec& spec, const SweepSpec& sweep) {
  if (sweep.templates.empty() && !spec.expand_variables) return {};
  TRY(check_count("sweep.templates", sweep.templates.size(), limits::sweep_templates));
  TemplateCheck checker(spec, sweep);
  TRY(checker.check_expansion());
  for (std::size_t i = 0; i < sweep.templates.size(); ++i) {
    TRY(checker.check(sweep.templates[i], formatted("sweep.templates[{}]", i)));
  }
  return checker.take_warnings();
}

}  // namespace drover::sweep
