// hotspot_flags.h: a `java` command line, pasted.
//
// A flag is honoured, or ignored by name, or refused with our nearest option. It is ignored only
// if it would not change how Shenandoah collects either. docs/hotspot.md lists them all.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "heapling/lab/cli/heap_choice.h"

namespace heapling {

// All of java's flags come as values of one option, -X. The first function puts "-X" before those
// that begin otherwise, such as -verbose:gc. The second gives back the flag from the value.
std::vector<std::string> with_flags_marked(std::span<const char* const> arguments);
std::string flag_in(const std::string& value);

// These throw std::invalid_argument.
void take_hotspot_flag(HeapChoice& choice, const std::string& text, const Catalog& catalog);
void apply_deferred_flags(HeapChoice& choice, const Catalog& catalog);

// On standard error.
void name_ignored_flags(const HeapChoice& choice);

}  // namespace heapling
