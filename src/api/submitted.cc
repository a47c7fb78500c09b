#include "api/submitted.h"

#include "api/software_intake.h"
#include "formats/manifest/manifest.h"

namespace drover::api {

Result<Submitted> Submitted::read(Call& call) {
  Submitted submitted;
  submitted.document_ = TRY(call.document());
  if (!formats::manifest::is_manifest(*submitted.document_)) return submitted;
  auto files = TRY(formats::manifest::read_manifest(*submitted.document_));
  if (files.size() > 1) {
    return fail(files[1].locate(
        {.message = formatted("the body has {} workloads, and a request takes one", files.size()),
         .hint = "send each with the objects that it uses, or give the file to `drover submit -f`",
         .field = "type"}));
  }
  submitted.manifest_ = std::move(files[0]);
  return submitted;
}

Result<WorkloadSpec> Submitted::spec(const Call& call) const {
  return read_spec(call, manifest_ ? manifest_->lines : *document_);
}

Result<> Submitted::locate(Result<> outcome) const {
  if (outcome) return outcome;
  Error& error = outcome.error();
  if (manifest_) return fail(manifest_->locate(std::move(error)));
  if (error.line == 0) error.line = line_of(*document_, error.field);
  return outcome;
}

std::vector<std::string> Submitted::warnings_with(std::vector<std::string> others) const {
  if (!manifest_) return others;
  std::vector<std::string> all;
  const auto add = [&](const Error& warning) {
    std::string text = warning.message;
    if (!warning.hint.empty()) text += "; " + warning.hint;
    all.push_back(warning.line == 0 ? text : formatted("{} (line {})", text, warning.line));
  };
  for (const Error& warning : manifest_->warnings) add(warning);
  for (const std::string& text : others) {
    add(manifest_->locate({.message = text, .field = text.substr(0, text.find(": "))}));
  }
  return all;
}

}  // namespace drover::api
