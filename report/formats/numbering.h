// numbering.h: gives each distinct value a number, as the tables of a compact format need.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace heapling {

template <class Value, class Table = std::map<Value, std::uint64_t>>
class Numbering {
 public:
  // Counts from 1.
  std::uint64_t operator()(const Value& value) {
    const auto [entry, added] = numbers_.try_emplace(value, next_);
    if (added) ++next_;
    return entry->second;
  }

  const Table& entries() const { return numbers_; }
  std::vector<Value> in_order() const {
    std::vector<Value> values(numbers_.size());
    for (const auto& [value, number] : numbers_) values[number + values.size() - next_] = value;
    return values;
  }
  // Forgets the values, but never uses their numbers again.
  void clear() { numbers_.clear(); }

 private:
  Table numbers_;
  std::uint64_t next_ = 1;
};

}  // namespace heapling
