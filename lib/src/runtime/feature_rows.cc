#include "runtime/feature_rows.h"

#include <array>

#include "recorder/feature.h"

namespace observatory::detail {

namespace {

// A copy of the library that stands in for others has to be whole, but a static link takes only the objects that
// something names. A linker that drops unused sections still drops this list, and what the program does not export.
#define OBS_ADDRESS(name, joins) &name##_feature,
[[gnu::used]] constexpr std::array links_every_feature{OBS_FEATURES(OBS_ADDRESS)};
#undef OBS_ADDRESS

}  // namespace

void start_features() noexcept {
#define OBS_JOIN_at_start(name) use_feature(FeatureId::name, name##_feature());
#define OBS_JOIN_on_use(name)
#define OBS_JOIN(name, joins) OBS_JOIN_##joins(name)
  OBS_FEATURES(OBS_JOIN)
#undef OBS_JOIN
}

}  // namespace observatory::detail
