// mistakes.h: what is wrong with a source text, in the words that Lox prescribes.
#pragma once

#include <fmt/format.h>
#include <heapling/lab/workload.h>

#include <string>
#include <string_view>

#include "lexer.h"

namespace lox {

class Mistakes {
 public:
  void add(const Token& at, std::string_view complaint) {
    const std::string place = at.kind == Token::Kind::kMistake ? ""
                              : at.kind == Token::Kind::kEnd   ? " at end"
                                                               : fmt::format(" at '{}'", at.text);
    text_ +=
        fmt::format("{}[line {}] Error{}: {}", count_ == 0 ? "" : "\n", at.line, place, complaint);
    if (++count_ == kMost) throw heapling::CompileError{text_ + "\nToo many errors."};
  }
  // For a mistake that leaves no sensible way to go on.
  [[noreturn]] void give_up(const Token& at, std::string_view complaint) {
    add(at, complaint);
    throw heapling::CompileError{text_};
  }
  void throw_if_any() const {
    if (count_ != 0) throw heapling::CompileError{text_};
  }

 private:
  static constexpr int kMost = 100;

  std::string text_;
  int count_ = 0;
};

}  // namespace lox
