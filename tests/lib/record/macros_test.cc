// OBS_PHASE_IF, OBS_FUNCTION and the C functions. tests/c and tests/interface have them in whole programs.
#include <observatory/c.h>

#include "readings.h"

namespace observatory {
namespace {

using Macros = Timed;

TEST_F(Macros, ConditionalPhaseLeavesItsTimeToTheOuterOneAndAsksOnce) {
  int asked = 0;
  {
    OBS_PHASE("outer");
    for (int i = 0; i < 3; ++i) {
      OBS_PHASE_IF(++asked == 2, "second");
      pass(10ns);
    }
  }
  EXPECT_EQ(asked, 3);
  EXPECT_THAT(rows(), ElementsAre("outer calls=1 total=30 self=20", "outer/second calls=1 total=10 self=10"));
}

template <class Item>
struct Stack {
  static void push() { OBS_FUNCTION(); }
};

TEST_F(Macros, EachInstantiationOfAFunctionHasItsOwnRow) {
  Stack<int>::push();
  Stack<char>::push();
  Stack<int>::push();
  EXPECT_THAT(rows(), ElementsAre("observatory::Stack<int>::push calls=2 total=0 self=0",
                                  "observatory::Stack<char>::push calls=1 total=0 self=0"));
}

TEST_F(Macros, SignatureThatIsCutAnywhereStillGivesARow) {
  const std::string whole =
      "decltype (a < b) (* {anonymous}::Box<T ...>::operator<(int) const::<lambda(auto:1)>)() "
      "[with auto:1 = int; T = {char, (anonymous class)}]";
  for (std::size_t size = 0; size < whole.size(); ++size) {
    for (const std::string& part : {whole.substr(0, size), whole.substr(size), whole.substr(0, size) + ']'}) {
      detail::Site site{part.c_str(), 0, 1, 0};
      const detail::SitePhase phase(site);
    }
  }
  std::uint64_t calls = 0;
  for (const PhaseStats& phase : snapshot().phases) calls += phase.calls;
  EXPECT_EQ(calls, 3 * whole.size());
}

TEST_F(Macros, CFunctionsTakeNullTextsAndZeroedHandles) {
  const obs_phase phase = obs_begin_capture(nullptr, nullptr);
  obs_set_detail(phase, nullptr);
  obs_end(obs_begin("inner"));
  obs_end({});
  obs_unwind_to({});
  pass(1ns);
  obs_end(phase);
  obs_gauge_set({}, 1);
  obs_histogram_observe(obs_make_histogram("sizes", nullptr, OBS_UNIT_NONE, nullptr, 3), 1);
  EXPECT_THAT(rows(), ElementsAre("(unnamed) calls=1 total=1 self=1", "(unnamed)/inner calls=1 total=0 self=0"));
  EXPECT_THAT(series("sizes"), ElementsAre("=1"));
  EXPECT_THAT(problems(), ElementsAre("bad_bounds x1", "unset_handle x1"));
}

}  // namespace
}  // namespace observatory
