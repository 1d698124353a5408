#include "lexer.h"

#include <heapling/lab/workload.h>

#include <algorithm>
#include <array>

namespace lox {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
constexpr std::array<std::string_view, 16> kKeywords{
    "and", "class", "else",   "false", "for",  "fun",  "if",  "nil",
    "or",  "print", "return", "super", "this", "true", "var", "while"};

bool among(std::string_view characters, char c) {
  return characters.find(c) != std::string_view::npos;
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

}  // namespace

std::string normalized(std::string_view file) {
  if (file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF")) {
    throw heapling::CompileError{"[line 1] Error: The file is in UTF-16. Save it as UTF-8."};
  }
  if (file.starts_with(kByteOrderMark)) file.remove_prefix(kByteOrderMark.size());
  std::string text;
  char before = 0;
  for (const char c : file) {
    if (c != '\n' || before != '\r') text += c == '\r' ? '\n' : c;
    before = c;
  }
  return text;
}

Token Lexer::next() {
  skip_blanks();
  if (rest_.empty()) return {Kind::kEnd, "", line_};
  const char first = rest_.front();
  if (among(kDigits, first)) {
    const std::size_t whole = end_of_run(0, kDigits);
    const std::size_t end = rest_.substr(whole, 1) == "." ? end_of_run(whole + 1, kDigits) : whole;
    return cut(Kind::kNumber, end > whole + 1 ? end : whole);
  }
  if (among(kNameCharacters, first)) {
    const std::string_view word = rest_.substr(0, end_of_run(0, kNameCharacters));
    return cut(std::ranges::binary_search(kKeywords, word) ? Kind::kFixed : Kind::kName,
               word.size());
  }
  if (first == '"') {
    const std::size_t closing = rest_.find('"', 1);
    if (closing != std::string_view::npos) return cut(Kind::kString, closing + 1);
    return {Kind::kMistake, "Unterminated string.", cut(Kind::kString, rest_.size()).line};
  }
  if (among("!=<>", first)) return cut(Kind::kFixed, rest_.substr(1, 1) == "=" ? 2 : 1);
  if (among("(){},.;+-*/", first)) return cut(Kind::kFixed, 1);
  // One complaint for all the bytes of a character.
  const auto end = is_ascii(first) ? rest_.begin() + 1 : std::ranges::find_if(rest_, is_ascii);
  return {Kind::kMistake, "Unexpected character.", cut(Kind::kMistake, end - rest_.begin()).line};
}

void Lexer::skip_blanks() {
  for (;;) {
    cut(Kind::kEnd, end_of_run(0, " \t\n"));
    if (!rest_.starts_with("//")) return;
    cut(Kind::kEnd, rest_.find('\n'));
  }
}

std::size_t Lexer::end_of_run(std::size_t from, std::string_view characters) const {
  return std::min(rest_.find_first_not_of(characters, from), rest_.size());
}

Token Lexer::cut(Kind kind, std::size_t length) {
  const std::string_view text = rest_.substr(0, length);
  rest_.remove_prefix(text.size());
  line_ += static_cast<int>(std::ranges::count(text, '\n'));
  return {kind, text, line_};
}

}  // namespace lox
