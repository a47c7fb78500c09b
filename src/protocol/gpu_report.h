#pragma once

// The words that begin the lines which src/gpu_reader writes to its runner. Both are of one build.
//
// The reader's arguments are the milliseconds between rounds, the rounds between its slow readings,
// and the UUIDs of the cards, or none for all. It lists them, reads one byte for each, of which '1'
// chooses it, and from then on writes a round after each pause.

namespace drover::protocol::gpu_report {

using Word = const char* const;

inline constexpr Word absent = "absent";  ///< TEXT: there is no library, and it ends.
inline constexpr Word fault = "fault";    ///< TEXT: the library does not start, and it ends.
inline constexpr Word card = "card";      ///< INDEX UUID
inline constexpr Word listed = "listed";

// A round has these for each chosen card, and then `end`.
inline constexpr Word gpu = "gpu";        ///< Its place in the list. The lines that follow are its.
inline constexpr Word figure = "figure";  ///< NAME THOUSANDTHS, by GpuSample's names and units.
inline constexpr Word energy = "energy";  ///< A counter of millijoules.
inline constexpr Word memory = "memory";  ///< USED TOTAL
inline constexpr Word holders = "holders";  ///< Pairs of a pid and its bytes, or -1.
inline constexpr Word workers = "workers";  ///< Pairs of a pid and its percent. One may recur.
inline constexpr Word lacks = "lacks";      ///< TOPIC TEXT
inline constexpr Word end = "end";

/// The runner puts it after why there is no profiling. A server that has an exporter takes it off.
inline constexpr Word profiling_remedy =
    " A dcgmExporter in the pool's configuration can supply it.";

}  // namespace drover::protocol::gpu_report
