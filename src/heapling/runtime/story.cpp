#include "heapling/runtime/story.h"
namespace heapling::core {
std::string tell_story(Collector&, const Violation&) { return {}; }
}  // namespace heapling::core
