// lexer.h: from source text to tokens.
//
// Invariant "always advances": each call consumes at least a byte until the end, whatever the text
// is. A mistake comes back as a token, so that the parser can report it and go on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lox {

struct Token {
  enum class Kind : std::uint8_t { kFixed, kName, kNumber, kString, kMistake, kEnd };

  // Punctuation and keywords are known by their spelling.
  bool is(std::string_view spelling) const { return kind == Kind::kFixed && text == spelling; }

  Kind kind = Kind::kEnd;
  std::string_view text{};  // part of the source, or the complaint about a mistake
  int line = 1;
};

// The same text however it was saved: with no byte-order mark, and with LF at the end of each line.
// Throws heapling::CompileError for UTF-16.
std::string normalized(std::string_view file);

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}
  Token next();

 private:
  void skip_blanks();
  std::size_t end_of_run(std::size_t from, std::string_view characters) const;
  Token cut(Token::Kind kind, std::size_t length);

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace lox
