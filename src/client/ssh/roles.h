#pragma once

#include <optional>

namespace drover::client::ssh {

/// Runs the carrier or the relay of protocol.h if the arguments ask for one, and returns its exit
/// status. The relay's wire is standard input and output. The carrier's is standard input, and its
/// standard output is the socket on which it listens.
std::optional<int> run_role(int argc, char** argv);

}  // namespace drover::client::ssh
