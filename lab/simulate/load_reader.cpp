#include "heapling/lab/simulate/load_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>

#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr Bytes kFastest = 1024_GiB;  // a second

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  throw std::invalid_argument{fmt::format(complaint, std::forward<Arguments>(arguments)...)};
}

using Cells = std::vector<std::string>;

struct Line {
  std::size_t number;
  std::string text;
};

// Runs `read`, and puts the line's number before its complaint.
template <class Read>
void at_line(std::size_t number, Read read) try {
  read();
} catch (const std::invalid_argument& error) {
  refuse("line {}: {}", number, error.what());
}

// Without comments and empty rows.
std::vector<Line> lines_of(std::istream& csv) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string all{std::istreambuf_iterator<char>{csv}, {}};
  boost::replace_all(all, "\r\n", "\n");
  std::ranges::replace(all, '\r', '\n');
  std::istringstream stream{all};
  std::vector<Line> lines;
  std::string text;
  for (std::size_t number = 1; std::getline(stream, text); ++number) {
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    if (text.find('\0') != std::string::npos) {
      refuse("line {}: this is not UTF-8 text: save it as CSV in UTF-8", number);
    }
    const bool is_empty = text.find_first_not_of(" \t,;\"") == std::string::npos;
    if (!is_empty && !text.starts_with("# ")) lines.push_back({number, text});
  }
  return lines;
}

Cells cells_of(const Line& line, char separator) {
  const boost::escaped_list_separator<char> format{"", {separator}, "\""};
  Cells cells;
  for (const std::string& cell : boost::tokenizer{line.text, format})
    cells.emplace_back(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// A comma comes last, because where it is the decimal mark something else separates the cells.
char separator_of(const Line& line) {
  for (const char separator : {'\t', ';'}) {
    if (cells_of(line, separator).size() > 1) return separator;
  }
  return ',';
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct Column {
  std::size_t index = 0;
  std::string unit{};  // of its bare numbers

  std::string cell(const Cells& cells) const { return index < cells.size() ? cells[index] : ""; }
  std::string with_unit(const std::string& text) const {
    return parse_number(text) ? text + unit : text;
  }
};

// Whatever follows the name in a heading is taken as its unit, so that none is overlooked.
std::vector<Column> columns_named(std::string_view name, const Cells& headings) {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const std::size_t at = lower_case(headings[i]).find(name);
    if (at == std::string::npos) continue;
    columns.push_back({i, headings[i].substr(at + name.size())});
    std::erase_if(columns.back().unit,
                  [](char c) { return std::string_view{" _()[]"}.find(c) != std::string::npos; });
  }
  return columns;
}

Column find_column(std::string_view name, const Cells& headings) {
  const std::vector<Column> found = columns_named(name, headings);
  if (found.size() > 1) refuse("two columns are named {}: keep one", name);
  if (found.empty())
    refuse("no column is named {}: the rows need a heading such as time,rate", name);
  return found.front();
}

bool is_heading(const Line& line) {
  const Cells cells = cells_of(line, separator_of(line));
  return cells.size() > 1 && !columns_named("time", cells).empty() &&
         !columns_named("rate", cells).empty();
}

// Where the numbers are.
struct Layout {
  std::span<const Line> rows{};
  char separator = ',';
  std::size_t width = 2;
  Column time{0};
  Column rate{1};
};

// A title may use the words of a heading, so the heading is the last such line before the numbers.
Layout layout_of(std::span<const Line> lines) {
  const auto has_numbers = [](const Line& line) {
    const auto is_number = [](const std::string& cell) {
      const bool is_clock_time = cell.find(':') != std::string::npos;
      return !cell.empty() && !is_clock_time && (is_digit(cell[0]) || cell[0] == '.');
    };
    return std::ranges::count_if(cells_of(line, separator_of(line)), is_number) > 1;
  };
  auto heading = std::ranges::find_if(lines, is_heading);
  for (auto line = heading; line != lines.end() && !has_numbers(*line); ++line) {
    if (is_heading(*line)) heading = line;
  }
  if (heading == lines.end()) {
    heading = std::ranges::find_if(
        lines, [](const Line& line) { return cells_of(line, separator_of(line)).size() > 1; });
    if (heading == lines.end()) return {};
    if (has_numbers(*heading)) return {{heading, lines.end()}, separator_of(*heading)};
  }
  Layout layout{{heading + 1, lines.end()}, separator_of(*heading)};
  at_line(heading->number, [&] {
    const Cells headings = cells_of(*heading, layout.separator);
    layout.width = headings.size();
    layout.time = find_column("time", headings);
    layout.rate = find_column("rate", headings);
  });
  return layout;
}

// Learns from the cells of one file which mark is the decimal one, and which groups thousands.
class Notation {
 public:
  void learn(const std::string& cell) {
    const std::optional<std::string> with_point = read(cell, '.');
    const std::optional<std::string> with_comma = read(cell, ',');
    shows_point_ |= with_point && !with_comma;
    shows_comma_ |= with_comma && !with_point;
  }

  // With a decimal point and no groups. What is no number is left for its parser to refuse.
  std::string plain(const std::string& cell) const {
    const std::optional<std::string> with_point = read(cell, '.');
    const std::optional<std::string> with_comma = read(cell, ',');
    if (!with_point || !with_comma || with_point == with_comma)
      return with_point.value_or(with_comma.value_or(cell));
    if (shows_comma_ && !shows_point_) return *with_comma;
    if (!shows_comma_ && (shows_point_ || cell.find(',') == std::string::npos)) return *with_point;
    refuse("'{}' could be {} or {}: write it without grouping, or with another number of decimals",
           cell, *with_point, *with_comma);
  }

 private:
  // The cell in plain form, if it is a number with this decimal mark, and then perhaps a unit.
  static std::optional<std::string> read(const std::string& cell, char mark) {
    const std::array<std::string_view, 5> group_marks{mark == '.' ? "," : ".", " ", "'", "\u00A0",
                                                      "\u202F"};
    std::string_view rest = cell;
    const auto digits_in = [](std::string_view text) {
      return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    };
    std::string whole{rest.substr(0, digits_in(rest))};
    rest.remove_prefix(whole.size());
    const bool may_be_grouped = !whole.empty() && whole.size() <= 3 && whole[0] != '0';
    for (const std::string_view group : group_marks) {
      while (may_be_grouped && rest.starts_with(group) &&
             digits_in(rest.substr(group.size())) == 3) {
        whole += rest.substr(group.size(), 3);
        rest.remove_prefix(group.size() + 3);
      }
    }
    if (rest.starts_with(mark)) {
      whole += '.';
      rest.remove_prefix(1);
    }
    if (rest.find_first_of(".,") != std::string_view::npos) return std::nullopt;
    return whole + std::string{rest};
  }

  bool shows_point_ = false;
  bool shows_comma_ = false;
};

Seconds parse_moment(const std::string& text) {
  const std::optional<Seconds> time = parse_time(text);
  if (!time) refuse("the time cannot be '{}': it takes seconds, or a unit as in 20ms", text);
  return *time;
}

}  // namespace

BytesPerSecond parse_allocation_rate(std::string_view text) {
  std::string size = lower_case(trimmed(text));
  if (size.ends_with("/s")) size.resize(size.size() - 2);
  // A rate, unlike a size, can hold part of a byte.
  const std::optional<double> bare =
      parse_number(size.ends_with('b') ? size.substr(0, size.size() - 1) : size);
  const std::optional<Bytes> bytes = bare ? to_bytes(*bare) : parse_size(size);
  if (!bytes || *bytes > kFastest) {
    refuse("the rate cannot be '{}': it takes a size per second from 0 to {}, as in 500M", text,
           exact_text(kFastest));
  }
  return *bytes / Seconds{1};
}

Load read_load(std::istream& csv) {
  const std::vector<Line> lines = lines_of(csv);
  const Layout layout = layout_of(lines);
  Notation notation;
  for (const Line& row : layout.rows) {
    const Cells cells = cells_of(row, layout.separator);
    notation.learn(layout.time.cell(cells));
    notation.learn(layout.rate.cell(cells));
  }
  Load load;
  Seconds origin{};
  for (const Line& row : layout.rows) {
    at_line(row.number, [&] {
      const Cells cells = cells_of(row, layout.separator);
      if (cells.size() > layout.width) {
        refuse("there are {} cells, not {}: numbers with commas need semicolons between them",
               cells.size(), layout.width);
      }
      const auto text_in = [&](const Column& column) {
        return column.with_unit(notation.plain(column.cell(cells)));
      };
      const Seconds time = parse_moment(text_in(layout.time));
      if (load.points.empty()) origin = time;
      if (!load.points.empty() && time - origin < load.period()) {
        refuse("the time {} is earlier than the one before it: sort the rows by time",
               text_in(layout.time));
      }
      load.points.push_back({time - origin, parse_allocation_rate(text_in(layout.rate))});
    });
  }
  if (load.points.empty() || load.period() == Seconds{}) {
    refuse("a load needs a time and a rate in each row, and at least two different times");
  }
  return load;
}

}  // namespace heapling
