#include "cli/check_report.h"

#include "base/text.h"
#include "base/yaml.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/upload.h"
#include "model/capabilities.h"
#include "model/gang.h"
#include "model/pod_policy.h"

namespace drover::cli {
namespace {

/// Only a server knows whether it can run images. A manifest may be meant for either engine.
Result<> check_is_runnable(const SpecDraft& draft) {
  const Capabilities cluster{.images = true, .host_processes = false, .kubernetes_options = true};
  if (draft.is_manifest() && check_capabilities(draft.spec, cluster)) return {};
  return check_capabilities(draft.spec, {.images = true});
}

}  // namespace

Result<> print_check_report(SpecDraft& draft, const Invocation& invocation) {
  WorkloadSpec& spec = draft.spec;
  spec.origin = {};
  const std::int64_t pods = spec.pod_count();
  Milli gpus;
  for (const PodRole& role : roles_of(spec)) {
    // What part of a card some memory is depends on the card, so it counts as all of one here.
    const GpuSlice slice = role.resources->slice();
    const Milli share = slice.memory > Bytes{} ? whole(1) : slice.share;
    gpus.count += slice.cards * share.count * role.replicas;
  }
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
  if (invocation.json()) {
    Value texts = Value::list();
    for (const Error& each : warnings) texts.items.push_back(Value::of(describe(each)));
    return print_line(write_json(
        Value::map()
            .add("spec", to_value(spec))
            .add("totals", Value::map().add("pods", to_value(pods)).add("gpus", to_value(gpus)))
            .add("warnings", std::move(texts))
            .add("batch", to_value(spec.batch))));
  }
  for (const Error& each : warnings) warn(each);
  Value shown = to_value(spec);
  shown.erase("script");
  shown.erase("batch");
  if (!spec.software.empty() && !draft.has_type) shown.erase("type");
  return print(
      formatted("# Asks for {} and {}{}\n{}", count_of(pods, "pod"), amount_of(gpus, "GPU"),
                spec.array ? formatted(" for each of {}", count_of(spec.array->size(), "run")) : "",
                write_yaml(shown)));
}

}  // namespace drover::cli
