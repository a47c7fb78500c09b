#include "cli/check_report.h"

#include "base/text.h"
#include "base/yaml.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/sweep_preview.h"
#include "cli/upload.h"
#include "formats/spec_check.h"
#include "model/capabilities.h"
#include "model/pod_policy.h"
#include "sweep/design.h"

namespace drover::cli {
namespace {

/// Only a server knows whether it can run images. A manifest may be meant for either engine.
Result<> check_is_runnable(const SpecDraft& draft) {
  const Capabilities cluster{.images = true, .host_processes = false, .kubernetes_options = true};
  if (draft.is_manifest() && check_capabilities(draft.spec, cluster)) return {};
  return check_capabilities(draft.spec, {.images = true});
}

Result<> list_runs(const SpecDraft& draft, const Invocation& invocation) {
  const std::optional<SweepSpec>& given = draft.spec.sweep;
  if (!given) return fail(ErrorCode::Invalid, "--list-runs is for a sweep, and the file has none");
  if (given->seed || !sweep::is_random(*given)) return print_sweep_runs(*given);
  const Failure unseeded = fail_field("sweep", "it has no seed, so its samples are not yet known",
                                      "give one, as in --seed 7");
  return draft.blame(unseeded.value(), invocation);
}

/// Shows the table and the templates by their paths, as the file does.
void fold_files(SweepSpec& shown) {
  if (shown.table && !shown.table->path.empty()) shown.table = SweepTable{shown.table->path};
  for (SweepTemplate& each : shown.templates) {
    if (!each.path.empty()) each.content.reset();
  }
}

}  // namespace

Result<> print_check_report(SpecDraft& draft, const Invocation& invocation) {
  WorkloadSpec& spec = draft.spec;
  spec.origin = {};
  std::vector<Error> warnings = draft.file ? draft.file->warnings : std::vector<Error>{};
  for (const Result<>& obstacle :
       {check_is_runnable(draft), check_inputs(spec.inputs, draft.input_directory),
        check_pod_policy(spec, PodSecurity::baseline, {})}) {
    if (!obstacle) warnings.push_back(draft.blame(obstacle.error(), invocation).value());
  }
  if (!spec.software.empty()) {
    const Failure unknown =
        fail_field("software", "what its entry adds is not shown, since only a server has that",
                   "`drover submit --dry-run` checks the two together");
    warnings.push_back(draft.blame(unknown.value(), invocation).value());
  }
  for (const std::string& text : TRY(sweep::check(spec))) {
    const Error warning{.message = text, .field = text.substr(0, text.find(": "))};
    warnings.push_back(draft.blame(warning, invocation).value());
  }
  SpecCheck report = formats::report_on_spec(spec);
  if (invocation.json()) {
    report.warnings.reserve(warnings.size());
    for (const Error& each : warnings) report.warnings.push_back(describe(each));
    return print_line(to_json(report));
  }
  for (const Error& each : warnings) warn(each);
  if (invocation.is_on("--list-runs")) return list_runs(draft, invocation);
  if (spec.sweep) fold_files(*spec.sweep);
  const std::int64_t runs = report.sweep ? report.sweep->runs : spec.array ? spec.array->size() : 0;
  Value shown = to_value(spec);
  shown.erase("script");
  shown.erase("batch");
  if (!spec.software.empty() && !draft.has_type) shown.erase("type");
  return print(formatted("# Asks for {} and {}{}\n{}", count_of(report.totals.pods, "pod"),
                         amount_of(report.totals.gpus, "GPU"),
                         runs > 0 ? formatted(" for each of {}", count_of(runs, "run")) : "",
                         write_yaml(shown)));
}

}  // namespace drover::cli
