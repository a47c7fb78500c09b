#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "base/text.h"
#include "model/limits.h"
#include "model/pod_features.h"
#include "sweep/check_commands.h"
#include "sweep/check_templates.h"
#include "sweep/design.h"
#include "sweep/parameter.h"

namespace drover::sweep {
namespace {

using enum SweepMethod;

constexpr std::string_view reserved_names =
    "_ PATH HOME USER LOGNAME SHELL PWD OLDPWD TMPDIR TERM TZ LANG LANGUAGE HOSTNAME IFS ENV "
    "CDPATH "
    "PS1 PS2 PS4 PROMPT_COMMAND SHELLOPTS GLOBIGNORE SHLVL UID EUID PPID GROUPS RANDOM SRANDOM "
    "SECONDS LINENO OPTIND HISTCMD ZDOTDIR GCONV_PATH LOCPATH NLSPATH GLIBC_TUNABLES MODULEPATH "
    "NODE_OPTIONS NODE_PATH RUBYOPT RUBYLIB CLASSPATH JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS "
    "_JAVA_OPTIONS R_PROFILE R_PROFILE_USER MAKEFLAGS MAKEFILES EDITOR PAGER OPENSSL_CONF "
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy CUDA_VISIBLE_DEVICES "
    "CUDA_DEVICE_ORDER NVIDIA_VISIBLE_DEVICES GPU_PORTION NODE_NAME JOB_NAME JOB_UUID";
constexpr std::string_view reserved_beginnings[] = {
    "LD_",     "LC_",    "BASH",    "PYTHON", "PERL5", "GIT_",      "SSH_",       "XDG_",
    "DROVER_", "SLURM_", "SBATCH_", "RUNAI_", "LMOD_", "APPTAINER", "SINGULARITY"};

/// What the pods of a distributed workload find each other by.
constexpr std::string_view rendezvous_names =
    "RANK LOCAL_RANK NODE_RANK WORLD_SIZE MASTER_ADDR MASTER_PORT TF_CONFIG";

std::string name_like(std::string_view text) {
  std::string name;
  for (const char c : text.substr(0, 60)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return is_variable_name(name) ? name : "x" + name;
}

/// `subject` is how a message speaks of the name.
Result<> check_name(const WorkloadSpec& spec, const std::string& name, std::string_view field,
                    const std::string& subject, std::set<std::string>& taken) {
  if (!is_variable_name(name)) {
    return fail_field(field, subject + " cannot be a variable's name",
                      "use letters, digits and _, as in " + name_like(name));
  }
  if (is_reserved_name(name) || (spec.distributed && is_among(name, rendezvous_names))) {
    return fail_field(field, subject + " would replace a variable that programs rely on",
                      "call it something else, such as my_" + to_lower(name));
  }
  if (spec.env.contains(name) || spec.secrets.contains(name) || spec.secret_files.contains(name)) {
    return fail_field(field, subject + " is also set in env or by a secret",
                      "remove one of the two");
  }
  if (taken.insert(name).second) return {};
  return fail_field(field, subject + " is there twice", "rename or remove one");
}

/// Each value must do as a variable, and `longest` grows to the longest.
Result<> check_value(std::string_view field, std::string_view value, std::size_t& longest) {
  longest = std::max(longest, value.size());
  if (value.find('\0') != std::string_view::npos) {
    return fail_field(field, quote(value) + " holds a NUL byte, which no variable can",
                      "remove it");
  }
  if (std::ssize(value) < limits::argument.count - std::int64_t{limits::name_length}) return {};
  return fail_field(field, "a value is over Linux's limit of 128Ki for a variable",
                    "put it in a file, and give the file's name", ErrorCode::TooLarge);
}

Result<> check_table(const WorkloadSpec& spec, const SweepTable& given,
                     std::set<std::string>& taken, std::size_t& size) {
  constexpr std::string_view field = "sweep.table";
  const std::string file = given.path.empty() ? "the table" : printable(given.path);
  if (given.columns.empty()) {
    return fail_field(field, formatted("the rows of {} are not in the spec", file),
                      "`drover submit -f` puts them there; over the API, give columns and rows");
  }
  if (given.rows.empty()) {
    return fail_field(field, file + " has no rows", "give one for each run, below the names");
  }
  TRY(check_count("sweep.table.columns", given.columns.size(), limits::sweep_parameters));
  TRY(check_count("sweep.table.rows", given.rows.size(), limits::table_rows));
  for (const std::string& name : given.columns) {
    TRY(check_name(spec, name, field, formatted("the column {} of {}", quote(name), file), taken));
  }
  std::vector<std::size_t> longest(given.columns.size());
  for (std::size_t i = 0; i < given.rows.size(); ++i) {
    const std::vector<std::string>& row = given.rows[i];
    if (row.size() != given.columns.size()) {
      return fail_field(formatted("sweep.table.rows[{}]", i),
                        formatted("it has {} for {}", count_of(std::ssize(row), "cell"),
                                  count_of(std::ssize(given.columns), "column")),
                        "give one for each");
    }
    for (std::size_t j = 0; j < row.size(); ++j) TRY(check_value(field, row[j], longest[j]));
  }
  for (const std::size_t each : longest) size += each;
  return {};
}

Result<> check_parameters(const WorkloadSpec& spec, const SweepSpec& sweep) {
  std::set<std::string> taken;
  std::size_t size = 0;
  if (sweep.table) TRY(check_table(spec, *sweep.table, taken, size));
  TRY(check_count("sweep.parameters", sweep.parameters.size(), limits::sweep_parameters));
  const bool is_crossed = method_of(sweep) == grid || method_of(sweep) == table;
  for (const SweepParameter& parameter : sweep.parameters) {
    const std::string field = "sweep.parameters." + printable(parameter.name.substr(0, 100));
    TRY(check_name(spec, parameter.name, field, quote(parameter.name), taken));
    TRY(check_parameter(parameter, field));
    std::size_t longest = 0;
    for (const std::string& value : parameter.values) TRY(check_value(field, value, longest));
    TRY(check_value(field, parameter.nominal.value_or(""), longest));
    size += longest;
    if (!is_crossed || (level_count(parameter) > 0 && parameter.weights.empty())) continue;
    return fail_field(
        field,
        formatted("it is drawn at random, and a {} draws nothing", name_of(method_of(sweep))),
        sweep.table ? "give it values, or min and max with count"
                    : "give samples, with a method such as monte-carlo; or min, max and count");
  }
  if (size < static_cast<std::size_t>(limits::arguments_and_environment.count) / 2) return {};
  return fail_field("sweep", "a run's values are too long to be its variables",
                    "put them in files, and give the files' names", ErrorCode::TooLarge);
}

Result<> check_method(const SweepSpec& sweep) {
  const SweepMethod method = method_of(sweep);
  if ((method == table) != sweep.table.has_value()) {
    return sweep.table ? fail_field("sweep.table", name_of(method) + " takes no table",
                                    "make the method table, or remove this")
                       : fail_field("sweep.method", "there is no table", "add table: runs.csv");
  }
  if (!sweep.table && sweep.parameters.empty()) {
    return fail_field("sweep", "it has nothing to vary",
                      "give it parameters, such as {x: {values: [1, 2]}}, or a table");
  }
  if (sweep.table && sweep.nominal) {
    return fail_field("sweep.nominal", "a table has no nominal values", "give that run a row");
  }
  if (!is_random(sweep)) {
    if (!sweep.samples) return {};
    return fail_field(
        "sweep.samples",
        formatted("a {} makes a run of each {}", name_of(method), sweep.table ? "row" : "point"),
        sweep.table ? "leave it out" : "leave it out, or use a method such as latin-hypercube");
  }
  if (sweep.samples < 1) {
    return fail_field("sweep.samples", name_of(method) + " needs at least one sample",
                      "give how many, as in samples: 1000");
  }
  const std::vector<std::int64_t>& earlier = sweep.earlier_samples;
  if (std::ranges::is_sorted(earlier) && (earlier.empty() || earlier[0] > 0)) return {};
  return fail_field("sweep.earlierSamples", "they must rise from 1", "leave the field out");
}

Result<> check_rules(const SweepSpec& sweep) {
  if (sweep.parallel && *sweep.parallel < 1) {
    return fail_field("sweep.parallel", "it must be at least 1", "leave it out for no limit");
  }
  if (sweep.max_failures && *sweep.max_failures < 0) {
    return fail_field("sweep.maxFailures", "it is negative", "give 0 to end at the first failure");
  }
  std::size_t length = 0;
  TRY(check_value("sweep.postProcess", sweep.post_process, length));
  if (!sweep.stop_when) return {};
  const StopRule& rule = *sweep.stop_when;
  const std::string example = "write it as {result: stress, within: 0.5}, or with withinPercent";
  if (!is_random(sweep) || method_of(sweep) == saltelli) {
    return fail_field("sweep.stopWhen",
                      formatted("the first runs of the method {} are no random sample",
                                name_of(method_of(sweep))),
                      "leave it out, or use monte-carlo, latin-hypercube or sobol");
  }
  if (rule.result.empty()) return fail_field("sweep.stopWhen", "it names no result", example);
  const double width = rule.within.value_or(rule.within_percent.value_or(0));
  if ((rule.within && rule.within_percent) || !std::isfinite(width) || width <= 0) {
    return fail_field("sweep.stopWhen", "it needs one of within and withinPercent, over 0",
                      example);
  }
  if (rule.min_runs.value_or(default_min_runs) >= 2) return {};
  return fail_field("sweep.stopWhen.minRuns", "an interval needs at least 2 runs",
                    formatted("leave it out for {}", default_min_runs));
}

Result<> check_size(const SweepSpec& sweep) {
  const auto layout = saltelli_layout(sweep);
  if (layout && layout->factors.empty()) {
    return fail_field("sweep.parameters", "none of them varies", "give one a distribution");
  }
  if (run_count(sweep) + (sweep.nominal ? 1 : 0) <= limits::array_length) return {};
  const std::string why = layout          ? formatted(", {} for each sample", layout->block())
                          : sweep.nominal ? " with the nominal one"
                                          : "";
  return fail_field(sweep.samples ? "sweep.samples" : "sweep.parameters",
                    formatted("that makes over {} runs{}", limits::array_length, why),
                    sweep.samples ? "take fewer, or do more in each run"
                                  : "give fewer values, or sample them with latin-hypercube",
                    ErrorCode::TooLarge);
}

}  // namespace

bool is_reserved_name(std::string_view name) {
  return is_among(name, reserved_names) ||
         std::ranges::any_of(reserved_beginnings,
                             [&](std::string_view start) { return name.starts_with(start); });
}

Result<std::vector<std::string>> check(const WorkloadSpec& spec) {
  if (!spec.sweep) return {};
  const SweepSpec& sweep = *spec.sweep;
  TRY(check_method(sweep));
  TRY(check_parameters(spec, sweep));
  TRY(check_size(sweep));
  TRY(check_rules(sweep));
  std::vector<std::string> warnings = TRY(check_templates(spec, sweep));
  const std::vector<std::string> more = command_warnings(spec, sweep);
  warnings.insert(warnings.end(), more.begin(), more.end());
  return warnings;
}

}  // namespace drover::sweep
