#pragma once

// The runner in a Kubernetes pod. Each part is the whole of a process, and gives its exit code.

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace drover::runner::kubernetes {

/// Nothing if the command line is not meant for any of them.
std::optional<int> run_part(const std::vector<std::string>& words);

// A container's first process: see protocol/kubernetes.h.
int run_main(std::vector<std::string> command);
int run_side(const std::vector<std::string>& words);
int run_setup();
int run_sources();
int run_visit();

/// Started by the kubelet: see protocol/kubernetes_probe.h.
int run_probe(const std::vector<std::string>& words);

// Started by exec: see protocol/kubernetes_access.h.
Result<> serve_session();
void hang_up_session(const std::string& token);
Result<> send_signal(const std::string& number, const std::string& recipients);
Result<> open_gate();
Result<> note_reader();
Result<> tell_news(const std::vector<std::string>& words);
Result<> serve_files();
Result<> receive_inputs();

}  // namespace drover::runner::kubernetes
