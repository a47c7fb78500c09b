#include "slurm_commands/steps/command_line.h"

#include <algorithm>

#include "base/text.h"
#include "formats/sbatch/values.h"
#include "slurm_commands/steps/option_tables.h"
#include "slurm_commands/submission.h"

namespace drover::slurm_commands::steps {
namespace {

using namespace tables;

const formats::sbatch::OptionKind* sbatch_kind(std::string_view name) {
  const auto kind = formats::sbatch::find_long_option(name);
  return kind && (*kind)->name == name ? *kind : nullptr;
}

void add_variable(const Environment& variables, const std::string& variable, std::string_view name,
                  Arguments& all) {
  const auto given = variables.find(variable);
  if (given == variables.end()) return;
  const bool is_switch =
      is_among(name, "disable-status exact exclusive label overcommit overlap unbuffered");
  if (!is_switch) {
    if (!given->second.empty()) all.options.push_back({name, given->second});
  } else if (!is_among(to_lower(given->second), "0 no")) {
    all.options.push_back({name});
  }
}

}  // namespace

std::vector<Option> option_table(std::string_view command) {
  const bool is_srun = command == "srun";
  std::vector<Option> table(std::begin(common_options), std::end(common_options));
  const auto own = is_srun ? std::span<const Option>(srun_options) : salloc_options;
  table.insert(table.end(), own.begin(), own.end());
  for (const IdleOption& idle : idle_options) {
    if (idle.command.empty() || idle.command == command) table.push_back(idle.option);
  }
  for (const formats::sbatch::OptionKind& kind : formats::sbatch::all_options()) {
    if (is_among(kind.name, only_sbatch) || (!is_srun && is_among(kind.name, not_salloc)) ||
        std::ranges::count(table, kind.name, &Option::name) > 0) {
      continue;
    }
    table.push_back({kind.name, kind.letter, static_cast<Takes>(kind.argument)});
  }
  return table;
}

Arguments with_variables(std::string_view command, const Arguments& typed,
                         const Environment& variables, bool allocates) {
  Arguments all{.operands = typed.operands};
  const bool is_srun = command == "srun";
  for (const auto& [ending, name] : job_variables) {
    const std::string variable = formatted("{}_{}", is_srun ? "SLURM" : "SALLOC", ending);
    if (allocates) add_variable(variables, variable, name, all);
  }
  for (const auto& [variable, name] : step_variables) {
    if (is_srun) add_variable(variables, std::string(variable), name, all);
  }
  for (GivenOption given : typed.options) {
    if (given.name == "tasks-per-node") given.name = "ntasks-per-node";
    all.options.push_back(std::move(given));
  }
  return all;
}

Result<formats::sbatch::Options> job_options(const Arguments& given) {
  formats::sbatch::Options options;
  for (const auto& [name, text] : given.options) {
    if (sbatch_kind(name) == nullptr || is_among(name, only_step)) continue;
    TRY(options.add(name, text.value_or(""), 0));
  }
  return options;
}

void warn_of_idle_options(const Arguments& given, bool allocates, const Messages& messages) {
  std::vector<std::string_view> named;
  for (const auto& [name, text] : given.options) {
    std::string_view why;
    const auto* idle = std::ranges::find(idle_options, name,
                                         [](const IdleOption& each) { return each.option.name; });
    const auto* kind = sbatch_kind(name);
    if (idle != std::end(idle_options)) {
      why = idle->why == binding && is_among(text.value_or(""), "no none") ? "" : idle->why;
    } else if (messages.command() == "salloc" && is_among(name, "distribution gpu-bind")) {
      why = "give it to srun";
    } else if (!allocates && kind != nullptr && !is_among(name, only_step) &&
               !is_among(name, also_step)) {
      why = name.starts_with("mem") && kind->why_idle.empty() ? "a job's steps share its memory"
            : kind->why_idle.empty()                          ? "the job has been allocated already"
                                                              : kind->why_idle;
    }
    if (why.empty() || std::ranges::count(named, name) > 0) continue;
    named.push_back(name);
    messages.warning(formatted("--{} has no effect here: {}", name, why));
  }
}

Failure bad_value(std::string_view name, std::string_view value, std::string hint) {
  return fail({.message = formatted("--{}: {} is not understood", name, quote(value)),
               .hint = std::move(hint),
               .field = formatted("--{}", name)});
}

Result<std::optional<Duration>> patience_of(const Arguments& given) {
  if (!given.has("immediate")) return std::nullopt;
  const std::string text = given.value("immediate").value_or("0");
  const auto seconds = parse_integer(text);
  if (seconds >= 0 && seconds <= formats::sbatch::largest_count) return Duration(*seconds * 1s);
  return bad_value("immediate", text, "give seconds, as in --immediate=10");
}

int refuse_options(const Error& cause, const Arguments& given, const Messages& messages) {
  JobDraft draft;
  draft.options = job_options(given).value_or(formats::sbatch::Options{});
  if (!cause.field.starts_with("--")) {
    messages.error(cause);
    return 1;
  }
  if (draft.options.last(cause.field.substr(2)) != nullptr) {
    return refuse_job(cause, draft, messages, "error: ");
  }
  messages.error(formatted("Invalid {} specification", cause.field));
  messages.explain(cause);
  return bad_syntax;
}

}  // namespace drover::slurm_commands::steps
