// trigger_text.h: a decision as a sentence.
//
// The sentence holds the figures that the rule compared, so a reader can redo the comparison.
#pragma once

#include <string>

#include "heapling/support/events/decision.h"

namespace heapling {

// One line that begins with the rule's name, with no full stop.
std::string describe(const Decision& decision);

}  // namespace heapling
