// Field numbers are those of pprof's profile.proto.
#include "pprof/profile.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <protozero/pbf_builder.hpp>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/functions.h"
#include "model/measures.h"
#include "model/tree_walk.h"

namespace observatory::server_detail {
namespace {

enum class ProfileField : protozero::pbf_tag_type {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  period_type = 11,
  period = 12,
  comment = 13,
  default_sample_type = 14,
};
enum class ValueTypeField : protozero::pbf_tag_type { type = 1, unit = 2 };
enum class SampleField : protozero::pbf_tag_type { location_id = 1, value = 2 };
enum class MappingField : protozero::pbf_tag_type {
  id = 1,
  filename = 5,
  has_functions = 7,
  has_filenames = 8,
  has_line_numbers = 9
};
enum class LocationField : protozero::pbf_tag_type { id = 1, mapping_id = 2, line = 4 };
enum class LineField : protozero::pbf_tag_type { function_id = 1, line = 2 };
enum class FunctionField : protozero::pbf_tag_type { id = 1, name = 2, filename = 4, start_line = 5 };

struct SampleType {
  std::string_view name;
  const detail::Measure* measure;
  bool includes_children;
  std::array<std::string_view, 3> units;  ///< Each is `unit_step` times the one before. Those not needed are empty.
  unsigned unit_step;
  detail::WeightField of_functions = nullptr;

  /// pprof adds up the children itself, so a figure that includes them has to lose them first.
  [[nodiscard]] double own_value(const PhaseStats& phase) const noexcept {
    double rest = measure->value(phase);
    if (!includes_children) return rest;
    for (const PhaseStats& child : phase.children) rest -= std::min(rest, measure->value(child));
    return rest;
  }
};

// A profile has the first five by default, even empty ones, since pprof compares only profiles with the same sample
// types. But only one of a sampled heap has `inuse_space`, and its `alloc_space` is the last row.
constexpr std::array<std::string_view, 3> byte_units{"bytes", "kilobytes", "megabytes"};
constexpr std::array<std::string_view, 3> time_units{"nanoseconds", "microseconds", "milliseconds"};
constexpr std::array<SampleType, 6> profile_sample_types{{
    {"calls", &detail::measure::calls, false, {"count"}, 1},
    {"alloc_space", &detail::measure::allocated_bytes, true, byte_units, 1024},
    {"inuse_space", &detail::measure::heap_live_bytes, false, byte_units, 1024, &FunctionStats::live_bytes},
    {"wait", &detail::measure::wait_ns, true, time_units, 1000},
    {"time", &detail::measure::self_ns, false, time_units, 1000, &FunctionStats::cpu_ns},
    {"alloc_space", &detail::measure::heap_allocated_bytes, false, byte_units, 1024, &FunctionStats::allocated_bytes},
}};

std::vector<const SampleType*> sample_types_for(const Snapshot& snapshot, std::string_view only_type) {
  const bool has_heap = snapshot.heap_profiled_ns != 0;
  std::vector<const SampleType*> types;
  for (const SampleType& type : std::span(profile_sample_types).first(profile_sample_types.size() - 1)) {
    if (only_type.empty() ? type.name == "inuse_space" && !has_heap : type.name != only_type) continue;
    types.push_back(has_heap && type.name == "alloc_space" ? &profile_sample_types.back() : &type);
  }
  return types;
}

/// Its time is only that of its functions, and only if those are wanted.
PhaseStats outside_as_phase(const Snapshot& snapshot, bool with_functions) {
  PhaseStats outside{.name = std::string(detail::outside_name), .heap = snapshot.outside_heap};
  if (with_functions) outside.functions = snapshot.outside_functions;
  outside.self_ns = std::min(detail::sampled_ns(outside.functions), detail::outside_and_unmarked_ns(snapshot));
  return outside;
}

struct SampleUnit {
  std::string_view name;
  double size = 1;
};

/// The finest in which the whole profile fits the signed 64 bits that pprof sums in. It converts when it compares two.
SampleUnit unit_for(const SampleType& type, const Snapshot& snapshot, const PhaseStats& outside) {
  double sum = type.own_value(outside);
  for (const std::vector<PhaseStats>* siblings : detail::sibling_lists(snapshot.phases)) {
    for (const PhaseStats& phase : *siblings) sum += type.own_value(phase);
  }
  SampleUnit unit{type.units[0]};
  for (std::size_t i = 1; i < type.units.size() && !type.units[i].empty() && sum / unit.size >= 0x1p63; ++i) {
    unit = {type.units[i], unit.size * type.unit_step};
  }
  return unit;
}

/// One sample for each path and each sampled stack, and one function and location for each name and source line.
class ProfileWriter {
 public:
  ProfileWriter(std::string& out, const Snapshot& snapshot, WithFunctions functions, std::string_view only_type)
      : profile_(out),
        with_functions_(functions == WithFunctions::yes),
        outside_(outside_as_phase(snapshot, with_functions_)),
        types_(sample_types_for(snapshot, only_type)) {
    string_index("");
    for (const SampleType* type : types_) {
      units_.push_back(unit_for(*type, snapshot, outside_));
      add_value_type(ProfileField::sample_type, type->name, units_.back().name);
    }
    // Continuous profilers name a series by this, so it is the same under every clock.
    const bool is_memory = only_type.ends_with("_space");
    add_value_type(ProfileField::period_type, is_memory ? "space" : "time", is_memory ? "bytes" : "nanoseconds");
    profile_.add_int64(ProfileField::period, 1);
    profile_.add_int64(ProfileField::default_sample_type, string_index(types_.back()->name));
    // When it was taken, and not when its span began: Pyroscope refuses a profile that is dated over an hour ago.
    profile_.add_int64(ProfileField::time_nanos,
                       std::clamp<std::int64_t>(snapshot.taken_unix_ms, 0, INT64_MAX / 1'000'000) * 1'000'000);
    const auto elapsed_ns = static_cast<std::int64_t>(std::min(snapshot.elapsed_ns, 9e18));
    profile_.add_int64(ProfileField::duration_nanos, elapsed_ns);
    if (snapshot.clock == "sampled") {
      profile_.add_int64(ProfileField::comment, string_index("Times are estimates from the sampled clock."));
    }
    if (snapshot.heap_profiled_ns != 0) {
      profile_.add_int64(ProfileField::comment, string_index("Bytes are estimates from samples of the heap."));
    } else if (only_type == "inuse_space") {
      profile_.add_int64(ProfileField::comment, string_index("The heap was not sampled."));
    }
    if (with_functions_ && snapshot.functions_profiled_ns == 0 && !is_memory) {
      profile_.add_int64(ProfileField::comment, string_index(no_functions_advice));
    }
    const std::int64_t program = string_index(snapshot.process.name);
    protozero::pbf_builder<MappingField> mapping(profile_, ProfileField::mapping);
    mapping.add_uint64(MappingField::id, mapping_id);
    mapping.add_int64(MappingField::filename, program);
    mapping.add_bool(MappingField::has_functions, true);  // Or pprof looks for the program's symbols.
    if (!with_functions_) return;
    mapping.add_bool(MappingField::has_filenames, true);
    mapping.add_bool(MappingField::has_line_numbers, true);
  }

  void add_outside() {
    if (outside_.heap || !outside_.functions.empty()) add(outside_);
  }

  void add(const PhaseStats& phase) {
    stack_.push_back(location_of(phase.name));
    Figures figures{};
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const SampleType& type = *types_[i];
      figures[i] = type.own_value(phase);
      if (!with_functions_ || type.of_functions == nullptr || figures[i] == 0) continue;
      const bool is_heap = type.measure->field.part == detail::PhasePart::heap;
      figures[i] = add_stacks(i, is_heap ? phase.heap->functions : phase.functions, figures[i]);
    }
    add_sample(figures);
    for (const PhaseStats& child : phase.children) add(child);
    stack_.pop_back();
  }

 private:
  using Figures = std::array<double, profile_sample_types.size()>;

  void add_sample(const Figures& figures) {
    std::array<std::uint64_t, profile_sample_types.size()> values{};
    std::uint64_t* end = values.data();
    for (std::size_t i = 0; i < types_.size(); ++i)
      *end++ = std::min<std::uint64_t>(detail::saturated(figures[i] / units_[i].size), INT64_MAX);
    // Pyroscope counts empty samples against its limit.
    if (types_.size() == 1 && values[0] == 0) return;
    protozero::pbf_builder<SampleField> sample(profile_, ProfileField::sample);
    sample.add_packed_uint64(SampleField::location_id, stack_.rbegin(), stack_.rend());
    sample.add_packed_uint64(SampleField::value, values.data(), end);
  }

  /// Gives the part of `whole` that is in no function.
  double add_stacks(std::size_t type, const detail::Functions& functions, double whole) {
    const std::size_t phases = stack_.size();
    const auto add_stack = [&](std::span<const FunctionStats* const> stack, double value) {
      for (const FunctionStats* frame : stack) stack_.push_back(location_of(frame->name, frame->file, frame->line));
      Figures figures{};
      figures[type] = value;
      add_sample(figures);
      stack_.resize(phases);
    };
    return detail::for_each_stack(functions, whole, add_stack, types_[type]->of_functions);
  }

  void add_value_type(ProfileField field, std::string_view type, std::string_view unit) {
    const std::int64_t type_index = string_index(type);
    const std::int64_t unit_index = string_index(unit);
    protozero::pbf_builder<ValueTypeField> value_type(profile_, field);
    value_type.add_int64(ValueTypeField::type, type_index);
    value_type.add_int64(ValueTypeField::unit, unit_index);
  }

  static constexpr std::uint64_t mapping_id = 1;

  /// It may write to the profile, so no nested message may be open.
  std::int64_t string_index(std::string_view text) {
    const auto [entry, added] = strings_.try_emplace(text, static_cast<std::int64_t>(strings_.size()));
    if (added) profile_.add_string(ProfileField::string_table, text.data(), text.size());
    return entry->second;
  }

  std::uint64_t location_of(std::string_view name, std::string_view file = {}, std::uint32_t line = 0) {
    const auto [entry, added] = locations_.try_emplace({line, name, file}, locations_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!added) return id;
    const std::int64_t name_index = string_index(name);
    const std::int64_t file_index = string_index(file);
    {
      // With no system name, pprof takes the name as final and strips no brackets from it.
      protozero::pbf_builder<FunctionField> function(profile_, ProfileField::function);
      function.add_uint64(FunctionField::id, id);
      function.add_int64(FunctionField::name, name_index);
      if (!file.empty()) function.add_int64(FunctionField::filename, file_index);
      if (line != 0) function.add_int64(FunctionField::start_line, line);
    }
    protozero::pbf_builder<LocationField> location(profile_, ProfileField::location);
    location.add_uint64(LocationField::id, id);
    location.add_uint64(LocationField::mapping_id, mapping_id);
    protozero::pbf_builder<LineField> place(location, LocationField::line);
    place.add_uint64(LineField::function_id, id);
    if (line != 0) place.add_int64(LineField::line, line);
    return id;
  }

  protozero::pbf_builder<ProfileField> profile_;
  bool with_functions_;
  PhaseStats outside_;
  std::vector<const SampleType*> types_;
  std::vector<SampleUnit> units_;
  std::unordered_map<std::string_view, std::int64_t> strings_;
  std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, std::uint64_t> locations_;
  std::vector<std::uint64_t> stack_;
};

}  // namespace

bool is_sample_type(std::string_view name) noexcept {
  return std::ranges::count(profile_sample_types, name, &SampleType::name) != 0;
}

std::string pprof_profile(const Snapshot& snapshot, WithFunctions functions, std::string_view only_type) {
  std::string out;
  ProfileWriter writer(out, snapshot, functions, only_type);
  for (const PhaseStats& phase : snapshot.phases) writer.add(phase);
  writer.add_outside();
  return out;
}

}  // namespace observatory::server_detail
