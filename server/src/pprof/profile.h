#pragma once

#include <observatory/snapshot.h>

#include <string>
#include <string_view>

namespace observatory::server_detail {

inline constexpr std::string_view no_functions_advice =
    "No functions were sampled. Link observatory::profiler, and set OBSERVATORY_PROFILE=cpu,functions.";

/// Whether sampled functions stand below their phases.
enum class WithFunctions : bool { no, yes };

bool is_sample_type(std::string_view name) noexcept;

/// The phase tree as a pprof profile: uncompressed protobuf. It has every sample type, unless `only_type` names one.
/// Threads: any. May throw std::bad_alloc.
std::string pprof_profile(const Snapshot& snapshot, WithFunctions functions, std::string_view only_type = {});

}  // namespace observatory::server_detail
